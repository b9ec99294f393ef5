// Removes the sections that this run has nothing for, and draws the others.

function drawClusters(clusters, study) {
  const figure = find("#clusters"), members = study === "amplicon" ? "distinct sequences" : "genes";
  const rows = clusters.labels.map((name, at) => {
    const count = clusters.counts[at];
    return { name, value: count, text: whole(count), facts: [["share of clusters", `${brief((100 * count) / clusters.count)}%`]] };
  });
  new Figure(figure, (width) => barRows(width, rows));
  caption(figure, `Clusters by their number of members: ${whole(clusters.members)} ${members} in ${whole(clusters.count)} clusters, the largest of ${whole(clusters.largest)}.`);
}

function duration(seconds) {
  return seconds < 120 ? `${seconds.toFixed(1)} s` : seconds < 7200 ? `${brief(seconds / 60)} min` : `${brief(seconds / 3600)} h`;
}

function drawTimes(seconds, devices) {
  const figure = find("#stages"), used = (stage) => devices[stage] ?? [];
  const gpus = (stage) => used(stage).filter((name) => !name.includes("CPU"));
  const rows = seconds.map(([stage, value]) => ({
    name: spaced(stage),
    value,
    text: duration(value),
    colour: gpus(stage).length ? KINDS[2] : ACCENT,
    facts: [["ran on", used(stage).join(", ")]],
  }));
  const legend = [[{ colour: KINDS[2], label: "GPU" }, { colour: ACCENT, label: "CPU" }].filter(({ colour }) => rows.some((row) => row.colour === colour))];
  new Figure(figure, (width) => ({ ...barRows(width, rows), legend }));
  const cards = [...new Set(seconds.flatMap(([stage]) => gpus(stage)))];
  const where = cards.length ? `The GPU was ${cards.join(" or ")}.` : "All ran on the CPU.";
  caption(figure, `${duration(sum(seconds.map(([, value]) => value)))} in all, summed over each stage's jobs. ${where}`);
}

function copyMethods() {
  const references = [...document.querySelectorAll("#references li")].map((item) => item.textContent);
  getSelection().selectAllChildren(find("#for-the-paper"));
  navigator.clipboard?.writeText([find("#methods-text").textContent, "", ...references].join("\n")).then(
    () => (find("#copy-methods").textContent = "Copied"),
    () => {}, // where copying is not allowed, the text is left selected
  );
}

const data = JSON.parse(find("#data").textContent);
const wanted = {
  graph: data.graph,
  differences: data.comparison,
  blanks: data.blanks,
  genomes: data.genomes,
  treatments: data.treatments.length,
  network: find("#network .about").textContent,
  abundance: data.profiles?.abundance.drawn.length,
  sample: data.profiles?.abundance.drawn.length,
  reads: data.fate,
  catalogue: data.clusters,
  time: data.seconds.length,
};
for (const [id, present] of Object.entries(wanted)) if (!present) find(`#${id}`)?.remove();
for (const section of document.querySelectorAll("section")) {
  find("nav").append(html("a", { href: `#${section.id}` }, section.querySelector("h2").textContent));
}
find("#copy-methods").onclick = copyMethods;
// A tip would no longer be beside what it describes.
for (const kind of ["pointerdown", "wheel"]) addEventListener(kind, hideTip, { passive: true });
addEventListener("keydown", ({ key }) => { if (key === "Escape") hideTip(); });
const samples = wanted.abundance ? new Samples(data.profiles.abundance, data.metadata) : null;
const network = wanted.graph && drawNetwork(data.graph, data.profiles?.node_shares, data.adjusted, data.comparison, samples);
if (wanted.differences) drawComparison(data.comparison);
if (wanted.genomes) drawGenomes(data.genomes);
if (wanted.treatments) drawTreatments(data.treatments);
if (wanted.blanks) drawContaminants(data.blanks, data.profiles?.contaminant_labels);
if (samples) drawAbundance(data.profiles, data.richness, samples, `${data.feature}s`);
const oneSample = samples && new SampleView(data.profiles, data.richness, data.fate, data.treatments, data.metadata, samples, `${data.feature}s`);
if (wanted.reads) [drawFate, drawMappingRates, drawIdentities].forEach((draw) => draw(data.fate, oneSample));
if (wanted.catalogue) drawClusters(data.clusters, data.study);
if (wanted.time) drawTimes(data.seconds, data.devices);
