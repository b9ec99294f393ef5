// The contaminants that the blanks revealed.

function drawContaminants({ contaminants, count }, labels) {
  const card = find("#contaminants"), percent = (value) => `${brief(value)}%`;
  if (!count) return card.remove();
  const field = (name) => (at) => contaminants[at][name];
  const columns = [
    { title: "contaminant", value: (at) => labels?.[at] ?? contaminants[at].name },
    { title: "score", value: field("score"), format: probability },
    { title: "in blanks", value: field("blanks"), format: whole },
    { title: "in samples", value: field("samples"), format: whole },
    { title: "share of blanks", value: field("percent_of_blanks"), format: percent },
    { title: "share of samples", value: field("percent_of_samples"), format: percent },
  ];
  sortedTable(card, columns, range(contaminants.length));
  const part = contaminants.length < count ? ` These are the ${whole(contaminants.length)} most abundant; network.contaminants.tsv has all.` : "";
  caption(card, `A low score says that blanks have it more often than samples do. Shares are means.${part}`);
}
