// The composition, ordination, richness and heat map, which share one colouring of the samples.

// The samples that are drawn, with the colours and the order that the reader has chosen.
class Samples {
  constructor(table, metadata) {
    const drawn = (values) => values && table.drawn.map((i) => values[i]);
    const total = { title: "sample total", values: table.totals.map((value) => whole(rounded(value))), numbers: table.totals, is_quantity: true };
    this.columns = [...metadata, total].map((column) => ({ ...column, values: drawn(column.values), numbers: drawn(column.numbers) }));
    Object.assign(this, { names: drawn(table.samples), firstAxis: table.axes[0] ?? table.drawn, figures: [] });
    const asCategories = find("#as-categories input");
    const recolour = () => {
      asCategories.checked = !this.column.is_quantity;
      find("#as-categories").hidden = !this.column.numbers || this.column === this.columns.at(-1);
      this.update();
    };
    offer(find("#sample-colour"), this.columns.map(({ title }) => title), recolour);
    offer(find("#sample-order"), ["their colour", "first axis", "the table"], () => this.update());
    find("#sample-order").selectedIndex = metadata.length ? 0 : 1;
    asCategories.onchange = find("#sample-names").oninput = () => this.update();
    recolour();
  }

  get column() {
    return this.columns[find("#sample-colour").selectedIndex];
  }

  update() {
    const { title, numbers, values } = this.column, all = range(this.names.length), { firstAxis } = this;
    this.isQuantity = !find("#as-categories input").checked;
    Object.assign(this, colouring(title, this.isQuantity ? numbers : values, this.isQuantity));
    const byAxis = (a, b) => firstAxis[a] - firstAxis[b];
    const compare = numbers ? (a, b) => numbers[a] - numbers[b] : (a, b) => naturally(values[a], values[b]);
    const byValue = (a, b) => (values[a] === null) - (values[b] === null) || compare(a, b) || byAxis(a, b);
    this.byValue = [...all].sort(byValue);
    this.order = [this.byValue, [...all].sort(byAxis), all][find("#sample-order").selectedIndex];
    const wanted = find("#sample-names").value.split(",").map(searchable).filter(Boolean);
    this.named = new Set(all.filter((at) => wanted.some((word) => searchable(this.names[at]).includes(word))));
    find("#samples-named").value = wanted.length ? `${whole(this.named.size)} match` : "";
    for (const figure of this.figures) figure.redraw();
  }

  brief(at) {
    return [["sample", this.names[at]], [this.column.title, this.column.values[at]]];
  }

  // For a scatter plot. `facts` come first in its tip.
  point(at, x, y, facts = [], named = this.named) {
    const known = () => this.columns.filter((column, k) => k < 8 || column === this.column).map(({ title, values }) => [title, values[at]]);
    const name = this.names[at];
    return { at, x, y, colour: this.colours[at], name: named.has(at) && name, describe: () => [name, [...facts, ...known()]], choose: () => this.choose(at) };
  }

  // As `scatter`, with a legend that counts only these points.
  scatter(width, height, across, up, points, levels) {
    const drawn = scatter(width, height, across, up, points, levels);
    return { ...drawn, legend: [this.legendFor(points.map(({ at }) => at)), ...drawn.legend] };
  }

  strip(left, pitch, order = this.order, y = 2) {
    const tiles = new Tiles();
    order.forEach((at, place) => tiles.add(this.colours[at], { x: left + place * pitch, y, width: pitch, height: 11 }));
    return tiles.drawing;
  }

  get stripLegend() {
    return [[{ label: `top strip: ${this.column.title}` }, ...this.legendFor().slice(1)]];
  }
}

function drawOrdination(width, { axes, explained }, samples, named = samples.named) {
  const [across, up] = [0, 1].map((k) => axisAround(`PCoA ${k + 1} (${explained[k]}%)`, axes[k], { format: brief }));
  const points = samples.names.map((_, at) => samples.point(at, axes[0][at], axes[1][at], [], named));
  return samples.scatter(width, clamped(width * 0.74, 300, 500), across, up, points);
}

// Richness against the column that colours the samples. Categories get a strip each, and its median.
function richnessByColour(width, height, up, counts, samples, facts) {
  const { title, values, numbers } = samples.column;
  const known = samples.byValue.filter((at) => counts[at] !== null && (!samples.isQuantity || numbers[at] !== null));
  if (samples.isQuantity) {
    const across = axisAround(title, known.length ? known.map((at) => numbers[at]) : [0], { format: (x) => (Math.abs(x) < 1e4 ? plainly(x) : compact(x)) });
    return samples.scatter(width, height, across, up, known.map((at) => samples.point(at, numbers[at], counts[at], facts(at))));
  }
  const kinds = [...new Set(known.map((at) => values[at]))], room = (width - 90) / kinds.length;
  const ticks = kinds.map((kind, place) => [place, fitted(kind ?? "no value", Math.max(room - 6, 50))]);
  const points = known.map((at) => samples.point(at, kinds.indexOf(values[at]) + jitter(at), counts[at], facts(at)));
  const medians = kinds.slice(0, kinds.length > KINDS.length ? 0 : undefined).map((kind, place) => {
    const own = known.filter((at) => values[at] === kind).map((at) => counts[at]);
    return { from: place - 0.32, to: place + 0.32, y: median(own.sort((a, b) => a - b)) };
  });
  return samples.scatter(width, height, { title, low: -0.5, high: Math.max(kinds.length, 1) - 0.5, ticks }, up, points, medians);
}

function drawRichness(width, table, richness, samples, features) {
  const observed = table.drawn.map((i) => (richness?.observed ?? table.seen)[i]), rarefied = richness && table.drawn.map((i) => richness.rarefied[i]);
  const facts = (at) => [["observed", whole(observed[at])], ["at equal depth", rarefied?.[at] ? whole(rarefied[at]) : null]];
  const height = clamped(width * 0.66, 280, 460), byDepth = find("#richness-against").value === "depth";
  const isRarefied = !byDepth && rarefied?.some((count) => count !== null), counts = isRarefied ? rarefied : observed;
  const title = isRarefied ? `${features} in ${whole(richness.depth)} counts` : `${features} observed`;
  const up = axisAround(title, counts.filter((count) => count !== null), { leastStep: 1 }), shallow = counts.filter((count) => count === null).length;
  caption(find("#richness"), isRarefied
    ? `Rarefied to one depth.${samples.isQuantity ? "" : " A line is a median."}${shallow ? ` Too shallow for it: ${whole(shallow)} of the samples.` : ""}`
    : "Not rarefied: a deeper sample shows more, until its community is exhausted.");
  if (!byDepth) return richnessByColour(width, height, up, counts, samples, facts);
  const totals = table.drawn.map((i) => table.totals[i]), points = totals.map((total, at) => samples.point(at, total, counts[at], facts(at)));
  return samples.scatter(width, height, axisAround("sample total", totals), up, points);
}

function drawAbundance({ abundance: table, compositions, commonest }, richness, samples, features) {
  const { drawn, axes } = table, level = find("#composition-level"), against = find("#richness-against");

  function add(selector, draw, control) {
    const figure = new Figure(find(selector), draw);
    samples.figures.push(figure);
    if (control) control.onchange = () => figure.redraw();
  }

  function featureOrder() {
    const centre = (row) => sum(row.map((percent, at) => percent * samples.firstAxis[at])) / (sum(row) || 1);
    const keys = find("#feature-order").selectedIndex ? table.percents.map(centre) : range(table.names.length);
    return range(keys.length).sort((a, b) => keys[a] - keys[b]);
  }

  const some = drawn.length < table.samples.length ? ` ${whole(drawn.length)} of ${whole(table.samples.length)} samples are drawn.` : "";
  if (compositions.length) {
    const levels = compositions.map((composition) => composition.level);
    offer(level, levels);
    level.selectedIndex = Math.max(0, levels.indexOf("genus"));
    const ownParts = (at) => {
      const { labels, parts, percents } = commonest[level.selectedIndex] ?? table.commonest;
      return parts[drawn[at]].map((part, k) => [labels[part], percents[drawn[at]][k]]);
    };
    add("#composition", (width, isForPaper) => drawComposition(width, compositions[level.selectedIndex], samples, ownParts, isForPaper), level);
    caption(find("#composition"), `Shares of each sample's total, for the study's commonest. Choose a bar for that sample's own.${some}`);
  } else find("#composition").remove();

  const sampled = table.compared < table.features ? `, estimated from a weighted sample of ${whole(table.compared)} ${features}` : "";
  if (axes.length > 1) add("#ordination", (width) => drawOrdination(width, table, samples));
  caption(find("#ordination"), axes.length > 1
    ? `Principal coordinates of Bray–Curtis dissimilarities between the relative abundances of ${features}${sampled}.${some}`
    : "An ordination needs at least three samples that differ.");

  offer(against, ["the samples' colour", "depth"]);
  against.selectedIndex = richness ? 0 : 1;
  add("#richness", (width) => drawRichness(width, table, richness, samples, features), against);
  find("#heat-map h3").append(` ${features}`);
  add("#heat-map", (width) => drawHeatMap(width, table, featureOrder(), samples), find("#feature-order"));
}
