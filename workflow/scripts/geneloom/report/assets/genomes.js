// The representative genomes, with their names and presence.

function drawGenomes({ listed, representatives }) {
  const card = find("#representatives"), percent = (value) => `${brief(value)}%`;
  const column = (title, field, format) => ({ title, value: (genome) => genome[field], format });
  const columns = [
    column("genome", "name"),
    column("taxon", "taxon"),
    column("ANI to reference", "ani", (ani) => `${(100 * ani).toFixed(1)}%`),
    column("present in samples", "present", whole),
    column("mean share", "percent", percent),
    column("members", "members", whole),
    column("length", "length", (bases) => (bases < 1e6 ? `${brief(bases / 1e3)} kb` : `${brief(bases / 1e6)} Mb`)),
    column("completeness", "completeness", percent),
    column("contamination", "contamination", percent),
  ];
  sortedTable(card, columns.filter(({ value }) => listed.some((genome) => value(genome) !== null)), listed);
  caption(card, listed.length < representatives ? `These are the ${whole(listed.length)} most abundant; genomes/representatives.tsv has all.` : "");
}
