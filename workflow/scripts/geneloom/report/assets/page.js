// Removes the sections that this run has nothing for, and draws the others.

function drawClusters(clusters, study) {
  const figure = find("#clusters"), members = study === "amplicon" ? "distinct sequences" : "genes";
  barRows(figure, clusters.labels.map((name, at) => {
    const count = clusters.counts[at];
    return { name, value: count, text: whole(count), facts: [["share of clusters", `${brief((100 * count) / clusters.count)}%`]] };
  }));
  caption(figure, `Clusters by their number of members: ${whole(clusters.members)} ${members} in ${whole(clusters.count)} clusters, the largest of ${whole(clusters.largest)}.`);
}

function duration(seconds) {
  return seconds < 120 ? `${seconds.toFixed(1)} s` : seconds < 7200 ? `${brief(seconds / 60)} min` : `${brief(seconds / 3600)} h`;
}

function drawTimes(seconds, devices) {
  const figure = find("#stages"), used = (stage) => devices[stage] ?? [];
  const gpus = (stage) => used(stage).filter((name) => !name.includes("CPU"));
  barRows(figure, seconds.map(([stage, value]) => ({
    name: spaced(stage),
    value,
    text: duration(value),
    colour: gpus(stage).length ? KINDS[2] : ACCENT,
    facts: [["ran on", used(stage).join(", ")]],
  })));
  const cards = [...new Set(seconds.flatMap(([stage]) => gpus(stage)))];
  const where = cards.length ? `Green ran on ${cards.join(" or ")}, blue on the CPU.` : "All ran on the CPU.";
  caption(figure, `${duration(sum(seconds.map(([, value]) => value)))} in all, summed over each stage's jobs. ${where}`);
}

function copyMethods() {
  getSelection().selectAllChildren(find("#methods-text"));
  navigator.clipboard?.writeText(find("#methods-text").textContent).then(
    () => (find("#copy-methods").textContent = "Copied"),
    () => {}, // where copying is not allowed, the text is left selected
  );
}

const data = JSON.parse(find("#data").textContent);
const wanted = {
  graph: data.graph,
  network: find("#network .about").textContent,
  abundance: data.abundance?.drawn.length,
  reads: data.fate,
  catalogue: data.clusters,
  time: data.seconds.length,
};
for (const [id, present] of Object.entries(wanted)) if (!present) find(`#${id}`).remove();
for (const section of document.querySelectorAll("section")) {
  find("nav").append(html("a", { href: `#${section.id}` }, section.querySelector("h2").textContent));
}
find("#copy-methods").onclick = copyMethods;
const network = wanted.graph && drawNetwork(data.graph);
if (wanted.abundance) drawAbundance(data.abundance, data.metadata);
if (wanted.reads) [drawFate, drawMappingRates, drawIdentities].forEach((draw) => draw(data.fate));
if (wanted.catalogue) drawClusters(data.clusters, data.study);
if (wanted.time) drawTimes(data.seconds, data.devices);
