// A stacked bar for each sample, under a strip of the samples' colours.

const STRIP = 20; // the height above the bars or cells
const LEAST_BAR_FOR_A_FINGER = 4; // pixels. From a sample's own view, buttons lead to its neighbours.
const UNASSIGNED = "#e8ebee";

// The largest parts, and then what is left of each sample.
function bandsOf({ names, labels, percents, unassigned }) {
  const others = unassigned.map((none, at) => Math.max(0, 100 - none - sum(percents.map((row) => row[at]))));
  const rest = [{ label: "others", colour: ABSENT, row: others }, { label: "unassigned or left out", colour: UNASSIGNED, row: unassigned }];
  return [
    ...names.map((name, at) => ({ name, label: labels[at], colour: PARTS[at], row: percents[at] })),
    ...rest.filter(({ row }) => most(row) >= 0.05),
  ];
}

// Bars that would be too thin to point at are set in several lines, like text.
function barLines(width, count, isForPaper) {
  const leastPitch = width < 700 || matchMedia("(pointer: coarse)").matches ? LEAST_BAR_FOR_A_FINGER : 1;
  const lines = isForPaper ? 1 : Math.ceil(count / Math.floor(width / leastPitch)), perLine = Math.ceil(count / lines);
  return { lines: Math.ceil(count / perLine), perLine, pitch: Math.min(width / perLine, 80), height: Math.max(Math.round(280 / lines ** 0.5), 64) };
}

// `ownParts(at)` gives a sample's commonest parts, as pairs of a label and a percentage.
function drawComposition(width, composition, samples, ownParts, isForPaper) {
  const LEFT = 46, bands = bandsOf(composition), { order } = samples, tiles = new Tiles();
  const { lines, perLine, pitch, height } = barLines(width - LEFT - 2, order.length, isForPaper);
  const gap = pitch > 8 ? 1 : 0, linePitch = STRIP + height + 10;
  const y = (percent, line) => line * linePitch + STRIP + height * (1 - Math.min(percent, 100) / 100);
  // The rows of the marks run downwards, and the bands upwards.
  const bandAt = (row) => bands.length - 1 - row;

  function box(column, row) {
    const shares = bands.map((band) => band.row[order[column]]), below = sum(shares.slice(0, bandAt(row)));
    const line = Math.floor(column / perLine), top = y(below + shares[bandAt(row)], line);
    return { x: LEFT + (column % perLine) * pitch, y: top, width: pitch - gap, height: y(below, line) - top };
  }

  function describe(column, row) {
    const band = bands[bandAt(row)], at = order[column];
    const hidden = band.colour === ABSENT ? ownParts(at).filter(([text]) => !composition.labels.includes(text)).slice(0, 3) : [];
    return [band.label, [
      ["name", band.name === band.label ? null : (band.name ?? null)],
      ["share", `${brief(band.row[at])}%`],
      ["of that", hidden.map(([text, percent]) => `${text} ${brief(percent)}%`).join(", ")],
      ...samples.brief(at),
    ]];
  }

  function at(x, down) {
    const line = Math.floor(down / linePitch), place = Math.floor((x - LEFT) / pitch), column = line * perLine + place;
    if (place < 0 || place >= perLine || line < 0 || column >= order.length || down > y(0, line)) return null;
    return [column, range(bands.length).find((row) => box(column, row).height && down <= box(column, row).y + box(column, row).height) ?? 0];
  }

  order.forEach((sample, column) => bands.forEach((band, place) => {
    if (band.row[sample]) tiles.add(band.colour, box(column, bandAt(place)));
  }));
  const bottom = y(0, lines - 1), under = columnNames(order.map((sample) => samples.names[sample]), LEFT, pitch, bottom);
  const ticks = lines > 1 ? [0, 50, 100] : [0, 25, 50, 75, 100];
  return {
    height: bottom + under.height,
    parts: [
      tiles.drawing,
      ...range(lines).flatMap((line) => [
        samples.strip(LEFT, pitch, order.slice(line * perLine, (line + 1) * perLine), line * linePitch + 2),
        ...ticks.map((percent) => label(LEFT - 5, y(percent, line) + 4, String(percent), "end")),
      ]),
      label(-(STRIP + Math.min(bottom, 400)) / 2, 12, "relative abundance (%)", "middle", { fill: INK, transform: "rotate(-90)" }),
      ...under.parts,
    ],
    legend: [[{ label: composition.level }, ...bands], ...samples.stripLegend],
    marks: { columns: order.length, rows: bands.length, box, describe, at, choose: (column) => samples.choose(order[column]) },
  };
}
