// The ordination, the depths and the heat map, which share one colouring of the samples.

function drawAbundance(table, metadata) {
  const { drawn, axes } = table, names = drawn.map((i) => table.samples[i]);
  const seen = { title: "features seen", numeric: true, values: table.seen };
  const columns = [...metadata, seen].map((column) => ({ ...column, values: drawn.map((i) => column.values[i]) }));
  const facts = (at) => columns.filter((c, k) => k < 8 || c === column()).map((c) => [c.title, c.values[at]]);
  const column = () => columns[find("#sample-colour").selectedIndex];
  const ordination = find("#ordination"), heatMap = new HeatMap(find("#heat-map canvas"), table, names);

  function sampleOrder() {
    const { values, numeric } = column(), first = axes[0] ?? drawn, byAxis = (a, b) => first[a] - first[b];
    const compare = numeric ? (a, b) => a - b : naturally;
    const byValue = (a, b) => (values[a] === null) - (values[b] === null) || compare(values[a], values[b]) || byAxis(a, b);
    return range(drawn.length).sort([byValue, byAxis, (a, b) => a - b][find("#sample-order").selectedIndex]);
  }

  function featureOrder() {
    const centre = (row) => sum(row.map((percent, at) => percent * (axes[0] ?? drawn)[at])) / (sum(row) || 1);
    const keys = find("#feature-order").selectedIndex ? table.percents.map(centre) : range(table.names.length);
    return range(keys.length).sort((a, b) => keys[a] - keys[b]);
  }

  function draw() {
    const { colours, legend } = colouring(column().values, column().numeric);
    const points = (xs, ys) => names.map((name, at) => ({ x: xs[at], y: ys[at], colour: colours[at], describe: () => [name, facts(at)] }));
    const totals = drawn.map((i) => table.totals[i]), richness = columns.at(-1).values;
    find("#sample-legend").replaceChildren(...legend);
    if (axes.length > 1) {
      const [across, up] = [0, 1].map((k) => axisAround(`axis ${k + 1} (${table.explained[k]}%)`, axes[k], { format: brief }));
      scatter(ordination, across, up, points(axes[0], axes[1]));
    }
    scatter(find("#richness"), axisAround("sample total", totals), axisAround("features seen", richness, { leastStep: 1 }), points(totals, richness));
    heatMap.draw({ rows: featureOrder(), columns: sampleOrder(), colours, title: column().title, values: column().values });
  }

  const sampled = table.compared < table.features ? `, estimated from a weighted sample of ${whole(table.compared)} features` : "";
  const some = drawn.length < table.samples.length ? ` ${whole(drawn.length)} of ${whole(table.samples.length)} samples are drawn.` : "";
  caption(ordination, axes.length > 1
    ? `Principal coordinates of Bray–Curtis dissimilarities between relative abundances${sampled}.${some}`
    : "An ordination needs at least three samples that differ.");
  offer(find("#sample-colour"), columns.map(({ title }) => title), draw);
  offer(find("#sample-order"), ["their colour", "first axis", "the table"], draw);
  find("#sample-order").selectedIndex = metadata.length ? 0 : 1;
  find("#feature-order").onchange = draw;
  find("#save-heat-map").onclick = () => heatMap.canvas.toBlob((blob) => download("heat-map.png", blob));
  atEachWidth(find("#abundance"), draw);
}

// Relative abundances on a logarithmic scale, under a strip of the samples' colours.
class HeatMap {
  static ROW = 13;
  static TOP = 20;
  static DECADES = 4;

  constructor(canvas, table, names) {
    Object.assign(this, { canvas, table, names });
    const present = table.percents.flat().filter((percent) => percent > 0), high = most(present);
    const low = Math.min(Math.max(least(present), high / 10 ** HeatMap.DECADES), high / 2);
    this.shade = (percent) => (percent ? shade(LIGHT_TO_DARK, Math.log(percent / low) / Math.log(high / low)) : [255, 255, 255]);
    find("#heat-legend").append(rampLegend(LIGHT_TO_DARK, `${brief(low)}%`, `${brief(high)}% of a sample`), "white: absent");
    canvas.onpointermove = (event) => this.hover(event);
    canvas.onpointerleave = hideTip;
  }

  draw(view) {
    const { ROW, TOP } = HeatMap, { rows, columns, colours } = (this.view = view), { canvas } = this;
    const labels = rows.map((row) => clipped(this.table.names[row], canvas.clientWidth > 700 ? 36 : 16));
    const left = (this.left = 16 + 6.2 * Math.max(8, most(labels.map((text) => text.length))));
    const width = canvas.clientWidth - left, pitch = (this.pitch = width / columns.length), bottom = TOP + rows.length * ROW;
    const under = pitch >= 11 ? columns.map((at) => clipped(this.names[at], 22)) : [];
    const longest = 6.8 * Math.max(0, most(under.map((text) => text.length))), upright = longest < pitch;
    canvas.style.height = `${bottom + 8 + (upright ? 14 : longest)}px`;

    const pen = penOf(canvas);
    pen.imageSmoothingEnabled = false;
    pen.drawImage(this.cells(), left, TOP, width, rows.length * ROW);
    columns.forEach((at, place) => {
      pen.fillStyle = colours[at];
      pen.fillRect(Math.floor(left + place * pitch), 2, Math.ceil(pitch) + 1, 12);
    });
    Object.assign(pen, { font: `11px ${FONT}`, fillStyle: SOFT, textAlign: "right", textBaseline: "middle" });
    pen.fillText(clipped(view.title, 16), left - 7, 8, left - 8);
    pen.fillStyle = INK;
    labels.forEach((text, place) => pen.fillText(text, left - 7, TOP + (place + 0.55) * ROW, left - 8));
    if (upright) pen.textAlign = "center";
    else pen.rotate(-Math.PI / 2);
    under.forEach((text, place) => {
      const middle = left + (place + 0.5) * pitch;
      pen.fillText(text, ...(upright ? [middle, bottom + 12] : [-bottom - 5, middle]));
    });
  }

  // A pixel for each cell.
  cells() {
    const { rows, columns } = this.view, pixels = new ImageData(columns.length, rows.length);
    pixels.data.fill(255);
    rows.forEach((row, y) => columns.forEach((at, x) => {
      pixels.data.set(this.shade(this.table.percents[row][at]), 4 * (y * columns.length + x));
    }));
    const image = html("canvas", { width: columns.length, height: rows.length });
    image.getContext("2d").putImageData(pixels, 0, 0);
    return image;
  }

  hover(event) {
    const { view, table } = this;
    const row = view.rows[Math.floor((event.offsetY - HeatMap.TOP) / HeatMap.ROW)];
    const at = view.columns[Math.floor((event.offsetX - this.left) / this.pitch)];
    if (row === undefined || at === undefined) return hideTip();
    showTip(event, table.names[row], [
      ["annotation", table.notes[row]],
      ["sample", this.names[at]],
      ["share", `${brief(table.percents[row][at])}%`],
      [view.title, view.values[at]],
    ]);
  }
}
