// Bar charts and scatter plots, as SVG that can be saved for a paper.

const MARGIN = { top: 12, right: 14, bottom: 42 };

// Spreads points that would lie on one line, the same way each time.
const jitter = (at) => 0.5 * (((at * 0.618034) % 1) - 0.5);
const otherJitter = (at) => 0.5 * (((at * 0.414214) % 1) - 0.5); // for a second axis
const MOST_POINTS_NAMED = 200;

// An axis is {title, low, high, ticks}, with ticks as pairs of a place and a label.
function linearAxis(title, low, high, { format = compact, leastStep = 0 } = {}) {
  if (high <= low) high = low + 1;
  const rough = Math.max((high - low) / 6, leastStep), power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => power * factor >= rough);
  const first = Math.ceil(low / step), places = range(Math.floor(high / step) - first + 1).map((i) => (first + i) * step);
  return { title, low, high, ticks: places.map((place) => [place, format(place)]) };
}

function axisAround(title, values, options) {
  const low = least(values), high = most(values), room = (high - low || Math.abs(high) || 1) * 0.06;
  return linearAxis(title, low >= 0 ? Math.max(0, low - room) : low - room, high + room, options);
}

// Shares from 0 to 1 by powers of ten. `place` puts a share of 0 apart, at the axis's start,
// moved by a jitter.
function shareAxis(title, shares) {
  const logs = shares.filter(Boolean).map(Math.log10), hasZero = logs.length < shares.length;
  const low = logs.length ? Math.floor(least(logs)) : -1, high = Math.max(Math.ceil(most(logs)), low + 1);
  const step = Math.ceil((high - low) / 4), zero = low - (high - low) / 5, room = (high - low) / 25;
  const ticks = range(Math.floor((high - low) / step) + 1).map((i) => [high - i * step, brief(10 ** (high - i * step + 2))]);
  return {
    title: `${title} (%)`,
    low: (hasZero ? zero - 2 * room : low) - room,
    high: high + room,
    ticks: hasZero ? [...ticks, [zero, "0"]] : ticks,
    place: (share, spread) => (share ? Math.log10(share) : zero + 9 * room * spread),
  };
}

// Both axes as `parts`, and the functions that turn values into pixels.
function frame(width, height, across, up) {
  const left = 28 + Math.max(20, most(up.ticks.map(([, text]) => widthOf(text))));
  const right = width - MARGIN.right, bottom = height - MARGIN.bottom, parts = [];
  const x = (value) => rounded(left + ((value - across.low) / (across.high - across.low)) * (right - left));
  const y = (value) => rounded(bottom - ((value - up.low) / (up.high - up.low)) * (bottom - MARGIN.top));
  for (const [place, text] of up.ticks) {
    parts.push(svg("path", { d: `M${left} ${y(place)}H${right}`, stroke: GRID }), label(left - 7, y(place) + 4, text, "end"));
  }
  let taken = -Infinity;
  for (const [place, text] of [...across.ticks].sort((a, b) => a[0] - b[0])) {
    parts.push(svg("path", { d: `M${x(place)} ${bottom}v4`, stroke: ABSENT }));
    if (x(place) - widthOf(text) / 2 < taken) continue;
    parts.push(label(x(place), bottom + 17, text));
    taken = x(place) + widthOf(text) / 2 + 4;
  }
  parts.push(
    svg("path", { d: `M${left} ${bottom}H${right}`, stroke: ABSENT }),
    label((left + right) / 2, height - 5, fitted(across.title, right - left), "middle", { fill: INK }),
    label(-(MARGIN.top + bottom) / 2, 12, fitted(up.title, bottom), "middle", { fill: INK, transform: "rotate(-90)" }),
  );
  return { parts, x, y, area: { left, top: 0, right: width, bottom } };
}

// Each of `bars` is {from, to, count, title}.
function histogram(width, across, counted, bars) {
  const up = linearAxis(counted, 0, most(bars.map((bar) => bar.count)) * 1.05, { leastStep: 1 });
  const height = 240, { parts, x, y } = frame(width, height, across, up);
  const marks = bars.filter(({ count }) => count).map((bar) => {
    const size = Math.max(y(0) - y(bar.count), 1);
    const box = { x: x(bar.from) + 0.5, y: y(0) - size, width: Math.max(x(bar.to) - x(bar.from) - 1, 1), height: size };
    parts.push(svg("rect", { ...box, fill: ACCENT }));
    return { box, describe: () => [bar.title, [[counted, whole(bar.count)]]] };
  });
  return { height, parts, marks: listedMarks(marks) };
}

// Each of `rows` is {name, value, text, colour, facts}.
function barRows(width, rows) {
  const PITCH = 24, texts = rows.map((row) => fitted(row.name, width * 0.5)), names = 14 + most(texts.map((text) => widthOf(text))), parts = [];
  const scale = (width - names - 80) / (most(rows.map((row) => row.value)) || 1);
  const marks = rows.map((row, at) => {
    const box = { x: names, y: 8 + at * PITCH, width: row.value ? Math.max(row.value * scale, 1) : 0, height: PITCH - 7 };
    parts.push(
      label(names - 8, box.y + 13, texts[at], "end", { fill: INK }),
      svg("rect", { ...box, rx: 2, fill: row.colour ?? ACCENT }),
      label(names + box.width + 6, box.y + 13, row.text, "start"),
    );
    return { box, describe: () => [row.name, row.facts] };
  });
  return { height: rows.length * PITCH + 8, parts, marks: listedMarks(marks) };
}

// Each of `points` is {x, y, colour, describe, choose}, and has a `name` if that is to be written beside it.
// Each of `levels` is a line at {from, to, y}.
function scatter(width, height, across, up, points, levels = []) {
  const { parts, x, y, area } = frame(width, height, across, up);
  const r = (points.length > 400 ? 3 : points.length > 60 ? 4.2 : 5.5) * (width < 400 ? 0.75 : 1);
  const dot = (point) => svg("circle", { cx: x(point.x), cy: y(point.y), r, fill: point.colour, stroke: outlineOf(point.colour) });
  parts.push(svg("g", { class: "points", "stroke-width": 0.7, "fill-opacity": 0.85 }, ...points.map(dot)));
  for (const level of levels) parts.push(svg("path", { d: `M${x(level.from)} ${y(level.y)}H${x(level.to)}`, stroke: INK, "stroke-width": 2 }));
  const named = points.filter(({ name }) => name).map((point) => ({ ...point, x: x(point.x), y: y(point.y), radius: r + 1 }));
  const names = pointNames(named, area);
  const marks = points.map((point) => ({ ...point, box: { x: x(point.x) - r, y: y(point.y) - r, width: 2 * r, height: 2 * r } }));
  return { height, parts: [...parts, ...names.parts], legend: names.legend, marks: listedMarks(marks.sort((a, b) => a.box.x - b.box.x)) };
}

// A ring for each of `points`, which are {x, y, radius, colour, name}, and its name if that has room.
function pointNames(points, area) {
  const ring = ({ x, y, radius, colour }) => svg("circle", { class: "ringed", cx: x, cy: y, r: radius, fill: colour, stroke: INK, "stroke-width": 1.5 });
  const placer = new LabelPlacer(area, points), painter = new SvgPainter(area.right, area.bottom);
  let written = 0;
  painter.layer(1);
  for (const point of points.slice(0, MOST_POINTS_NAMED)) written += writeLabel(painter, placer, point, fitted(point.name, area.right / 2 - 20, LABEL_TEXT));
  const legend = written < points.length ? [[{ label: `${whole(written)} of ${whole(points.length)} ringed samples named` }]] : [];
  return { parts: points.length ? [...points.map(ring), filled(painter.drawing, { class: "named" }, [])] : [], legend };
}

// One path for each colour, so that a saved figure of many cells stays small.
class Tiles {
  paths = new Map();

  add(colour, { x, y, width, height }) {
    const [left, top] = [rounded(x), rounded(y)];
    this.paths.set(colour, `${this.paths.get(colour) ?? ""}M${left} ${top}H${rounded(x + width)}V${rounded(y + height)}H${left}z`);
  }

  get drawing() {
    return svg("g", { class: "tiles", "shape-rendering": "crispEdges" }, ...[...this.paths].map(([fill, d]) => svg("path", { d, fill })));
  }
}

// The samples' names under their columns, where there is room for them.
function columnNames(names, left, pitch, top) {
  if (pitch < 11) return { parts: [], height: 4 };
  const texts = names.map((name) => fitted(name, 140, 11)), longest = most(texts.map((text) => widthOf(text, 11)));
  const isLevel = longest + 6 < pitch, style = { fill: INK, "font-size": 11 };
  const parts = texts.map((text, place) => {
    const middle = left + (place + 0.5) * pitch;
    return isLevel ? label(middle, top + 14, text, "middle", style) : label(-top - 5, middle + 4, text, "end", { ...style, transform: "rotate(-90)" });
  });
  return { parts, height: isLevel ? 20 : longest + 10 };
}

function caption(figure, text) {
  figure.querySelector(":scope > figcaption").textContent = text;
}
