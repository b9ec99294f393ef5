// Bar charts and scatter plots, as SVG that can be saved for a paper.

const MARGIN = { top: 12, right: 14, bottom: 42, left: 58 };

const label = (x, y, text, anchor = "middle", more = {}) =>
  svg("text", { x, y, "text-anchor": anchor, fill: SOFT, ...more }, text);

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

function newDrawing(figure, height) {
  const plot = figure.querySelector(".plot"), width = plot.clientWidth;
  const drawing = svg("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "font-size": 12, "font-family": FONT });
  drawing.setAttribute("aria-label", figure.querySelector("h3").textContent);
  const save = () => download(`${figure.id}.svg`, new Blob([new XMLSerializer().serializeToString(drawing)]));
  plot.replaceChildren(drawing, html("button", { class: "save", onclick: save }, "SVG"));
  return { drawing, width };
}

// Draws both axes, and gives the functions that turn values into pixels.
function frame(figure, height, across, up) {
  const { drawing, width } = newDrawing(figure, height);
  const right = width - MARGIN.right, bottom = height - MARGIN.bottom;
  const x = (value) => MARGIN.left + ((value - across.low) / (across.high - across.low)) * (right - MARGIN.left);
  const y = (value) => bottom - ((value - up.low) / (up.high - up.low)) * (bottom - MARGIN.top);
  for (const [place, text] of up.ticks) {
    drawing.append(svg("path", { d: `M${MARGIN.left} ${y(place)}H${right}`, stroke: GRID }));
    drawing.append(label(MARGIN.left - 7, y(place) + 4, text, "end"));
  }
  for (const [place, text] of across.ticks) {
    drawing.append(svg("path", { d: `M${x(place)} ${bottom}v4`, stroke: ABSENT }), label(x(place), bottom + 17, text));
  }
  drawing.append(
    svg("path", { d: `M${MARGIN.left} ${bottom}H${right}`, stroke: ABSENT }),
    label((MARGIN.left + right) / 2, height - 5, across.title, "middle", { fill: INK }),
    label(-(MARGIN.top + bottom) / 2, 12, up.title, "middle", { fill: INK, transform: "rotate(-90)" }),
  );
  return { drawing, x, y };
}

// Each of `bars` is {from, to, count, title}.
function histogram(figure, across, counted, bars) {
  atEachWidth(figure, () => {
    const up = linearAxis(counted, 0, most(bars.map((bar) => bar.count)) * 1.05, { leastStep: 1 });
    const { drawing, x, y } = frame(figure, 240, across, up);
    for (const bar of bars.filter(({ count }) => count)) {
      const height = Math.max(y(0) - y(bar.count), 1), width = Math.max(x(bar.to) - x(bar.from) - 1, 1);
      const tip = tipped(() => [bar.title, [[counted, whole(bar.count)]]]);
      drawing.append(svg("rect", { x: x(bar.from) + 0.5, y: y(0) - height, width, height, fill: ACCENT, ...tip }));
    }
  });
}

// Each of `rows` is {name, value, text, colour, facts}.
function barRows(figure, rows) {
  const PITCH = 24, NAMES = 30 + 6.5 * most(rows.map((row) => row.name.length));
  atEachWidth(figure, () => {
    const { drawing, width } = newDrawing(figure, rows.length * PITCH + 8);
    const scale = (width - NAMES - 80) / (most(rows.map((row) => row.value)) || 1);
    rows.forEach((row, at) => {
      const y = 8 + at * PITCH, size = row.value ? Math.max(row.value * scale, 1) : 0;
      drawing.append(svg(
        "g",
        tipped(() => [row.name, row.facts]),
        label(NAMES - 8, y + 13, row.name, "end", { fill: INK }),
        svg("rect", { x: NAMES, y, width: size, height: PITCH - 7, rx: 2, fill: row.colour ?? ACCENT }),
        label(NAMES + size + 6, y + 13, row.text, "start"),
      ));
    });
  });
}

// Each of `points` is {x, y, colour, describe}.
function scatter(figure, across, up, points) {
  const { drawing, x, y } = frame(figure, 360, across, up);
  const r = points.length > 400 ? 3 : points.length > 60 ? 4.2 : 5.5;
  drawing.append(svg("g", { stroke: "#fff", "stroke-width": 0.7, "fill-opacity": 0.85 }, ...points.map((point) =>
    svg("circle", { cx: x(point.x).toFixed(1), cy: y(point.y).toFixed(1), r, fill: point.colour, ...tipped(point.describe) }),
  )));
}

function caption(figure, text) {
  figure.querySelector("figcaption").textContent = text;
}
