// Relative abundances on a logarithmic scale, under a strip of the samples' colours.

// `rows` is the order of the table's most abundant features.
function drawHeatMap(width, table, rows, samples) {
  const ROW = 13, DECADES = 4, SHADES = 48, { order } = samples, tiles = new Tiles();
  const present = table.percents.flat().filter((percent) => percent > 0), high = most(present);
  const low = Math.min(Math.max(least(present), high / 10 ** DECADES), high / 2);
  const shades = range(SHADES + 1).map((step) => shade(LIGHT_TO_DARK, step / SHADES));
  const labels = rows.map((row) => fitted(table.labels[row], Math.min(width * 0.42, 280), 11));
  const left = 10 + most(labels.map((text) => widthOf(text, 11))), pitch = Math.min((width - left - 2) / order.length, 80);
  const box = (column, row) => ({ x: left + column * pitch, y: STRIP + row * ROW, width: pitch, height: ROW });
  const percentAt = (column, row) => table.percents[rows[row]][order[column]];

  function describe(column, row) {
    const [name, text, note] = [table.names, table.labels, table.notes].map((texts) => texts[rows[row]]);
    return [text, [
      ["name", text.includes(name) ? null : name],
      ["annotation", note === name ? null : note],
      ["share", `${brief(percentAt(column, row))}%`],
      ...samples.brief(order[column]),
    ]];
  }

  function at(x, y) {
    const column = Math.floor((x - left) / pitch), row = Math.max(0, Math.floor((y - STRIP) / ROW));
    return column >= 0 && column < order.length && row < rows.length ? [column, row] : null;
  }

  for (const row of range(rows.length)) {
    for (const column of range(order.length).filter((each) => percentAt(each, row))) {
      const level = Math.log(percentAt(column, row) / low) / Math.log(high / low);
      tiles.add(shades[Math.round(SHADES * clamped(level, 0, 1))], box(column, row));
    }
  }
  const bottom = STRIP + rows.length * ROW, under = columnNames(order.map((sample) => samples.names[sample]), left, pitch, bottom);
  const scale = { ramp: LIGHT_TO_DARK, low: `${brief(low)}%`, label: `${brief(high)}% (log scale)` };
  return {
    height: bottom + under.height,
    parts: [
      tiles.drawing,
      samples.strip(left, pitch),
      ...labels.map((text, row) => label(left - 6, STRIP + row * ROW + 10, text, "end", { class: "row", fill: INK, "font-size": 11 })),
      ...under.parts,
    ],
    legend: [[{ label: "relative abundance" }, scale, { colour: MISSING, label: "absent" }], ...samples.stripLegend],
    marks: { columns: order.length, rows: rows.length, box, describe, at, choose: (column) => samples.choose(order[column]) },
  };
}
