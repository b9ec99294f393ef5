// The network: a canvas to zoom and drag, and a panel to search and to read a node in.

const POSITIVE = "#2b7bba", NEGATIVE = "#d6452f";
const MOST_LABELS = 120, MOST_AVOIDED = 200, MOST_LISTED = 100;
const signed = (weight) => `${weight < 0 ? "−" : "+"}${Math.abs(weight).toFixed(3)}`;
const probability = (p) => (p >= 0.001 ? brief(p) : p ? p.toExponential(1) : "below 1e-300");

class NetworkView {
  constructor(canvas, graph) {
    Object.assign(this, { canvas, graph, leastWeight: 0, chosen: null, hoveredEdge: null, marked: null });
    this.nodes = range(graph.names.length);
    this.edgesOf = this.nodes.map(() => []);
    graph.sources.forEach((source, edge) => [source, graph.targets[edge]].forEach((end) => this.edgesOf[end].push(edge)));
    this.byDegree = [...this.nodes].sort((a, b) => this.edgesOf[b].length - this.edgesOf[a].length);
    this.colours = this.nodes.map(() => SOFT);
  }

  other(edge, node) {
    return this.graph.sources[edge] + this.graph.targets[edge] - node;
  }

  // Edges come strongest first, so those that are shown are the first so many.
  get shownEdges() {
    const weak = this.graph.weights.findIndex((weight) => Math.abs(weight) < this.leastWeight);
    return weak < 0 ? this.graph.weights.length : weak;
  }

  radius(node) {
    const usual = Math.min(Math.max(this.scale * 0.16, 42 / Math.sqrt(this.nodes.length), 1.1), 5);
    return usual * Math.min(0.7 + 0.36 * Math.sqrt(this.edgesOf[node].length), 2.6);
  }

  fit(nodes = this.nodes) {
    const [xs, ys] = [this.graph.x, this.graph.y].map((places) => nodes.map((node) => places[node]));
    const { clientWidth: width, clientHeight: height } = this.canvas;
    this.scale = Math.min((width - 120) / (most(xs) - least(xs)), (height - 50) / (most(ys) - least(ys)), 70);
    this.left = width / 2 - (this.scale * (most(xs) + least(xs))) / 2;
    this.top = height / 2 - (this.scale * (most(ys) + least(ys))) / 2;
    this.redraw();
  }

  zoom(factor, x = this.canvas.clientWidth / 2, y = this.canvas.clientHeight / 2) {
    factor = Math.min(Math.max(this.scale * factor, 0.2), 600) / this.scale;
    this.scale *= factor;
    this.move((this.left - x) * (factor - 1), (this.top - y) * (factor - 1));
  }

  move(right, down) {
    this.left += right;
    this.top += down;
    this.redraw();
  }

  redraw() {
    this.x = this.graph.x.map((x) => this.left + x * this.scale);
    this.y = this.graph.y.map((y) => this.top + y * this.scale);
    this.frame ||= requestAnimationFrame(() => {
      this.frame = 0;
      this.draw();
    });
  }

  draw() {
    const pen = penOf(this.canvas), shown = this.shownEdges;
    const own = this.chosen === null ? [] : this.edgesOf[this.chosen].filter((edge) => edge < shown);
    const lit = this.chosen === null ? this.marked : [this.chosen, ...own.map((edge) => this.other(edge, this.chosen))];
    const crowded = shown > 3000 && this.scale < 25;
    this.strokeEdges(pen, range(shown), lit ? 0.1 : crowded ? 0.3 : 0.7, shown > 3000 ? 0 : 3.5);
    this.fillNodes(pen, this.nodes, lit ? 0.2 : 1);
    this.strokeEdges(pen, this.hoveredEdge === null ? own : [...own, this.hoveredEdge], 1, 6);
    this.fillNodes(pen, lit ?? [], 1, 1.5);
    this.writeLabels(pen, lit ?? this.byDegree, lit || this.scale > 60 ? MOST_LABELS : 12);
  }

  // Lines are one pixel wide, the quickest to draw, plus `widening` times their weight.
  strokeEdges(pen, edges, opacity, widening) {
    const { sources, targets, weights } = this.graph, { x, y } = this, { clientWidth: width, clientHeight: height } = this.canvas;
    pen.globalAlpha = opacity;
    for (const edge of edges) {
      const a = sources[edge], b = targets[edge];
      if (Math.max(x[a], x[b], 0) === 0 || Math.max(y[a], y[b], 0) === 0) continue;
      if (Math.min(x[a], x[b]) > width || Math.min(y[a], y[b]) > height) continue;
      pen.strokeStyle = weights[edge] < 0 ? NEGATIVE : POSITIVE;
      pen.lineWidth = widening ? 0.6 + widening * Math.abs(weights[edge]) : 1 / devicePixelRatio;
      pen.beginPath();
      pen.moveTo(x[a], y[a]);
      pen.lineTo(x[b], y[b]);
      pen.stroke();
    }
  }

  inView(nodes) {
    const { clientWidth: width, clientHeight: height } = this.canvas, { x, y } = this;
    return nodes.filter((node) => x[node] > -9 && y[node] > -9 && x[node] < width + 9 && y[node] < height + 9);
  }

  fillNodes(pen, nodes, opacity, growth = 0) {
    Object.assign(pen, { globalAlpha: opacity, strokeStyle: "#fff", lineWidth: 1 });
    for (const node of this.inView(nodes)) {
      const radius = this.radius(node) + growth;
      pen.fillStyle = this.colours[node];
      pen.beginPath();
      pen.arc(this.x[node], this.y[node], radius, 0, 2 * Math.PI);
      pen.fill();
      if (radius > 3) pen.stroke();
    }
  }

  // Labels the first of `nodes` that have room: on no earlier label and, unless crowded, no node.
  writeLabels(pen, nodes, count) {
    Object.assign(pen, { globalAlpha: 1, font: `11px ${FONT}`, fillStyle: INK, strokeStyle: "#fff", lineWidth: 3, lineJoin: "round" });
    const seen = this.inView(nodes), { clientWidth } = this.canvas;
    const taken = seen.length > MOST_AVOIDED ? [] : seen.map((node) => ({ x: this.x[node] - 4, y: this.y[node], width: 8 }));
    for (const node of seen.slice(0, 3 * count)) {
      const text = clipped(this.graph.names[node], 28), width = pen.measureText(text).width, gap = this.radius(node) + 5;
      const sides = [[gap, 0], [-width / 2, -gap - 6], [-width / 2, gap + 6], [-width - gap, 0]];
      const free = ({ x, y }) => x > 0 && x + width < clientWidth
        && !taken.some((box) => Math.abs(box.y - y) < 12 && x < box.x + box.width && box.x < x + width);
      const place = sides.map(([right, down]) => ({ x: this.x[node] + right, y: this.y[node] + down, width })).find(free);
      if (!place) continue;
      pen.strokeText(text, place.x, place.y + 4);
      pen.fillText(text, place.x, place.y + 4);
      taken.push(place);
      if (!--count) break;
    }
  }

  nodeAt(x, y) {
    const gap = (node) => Math.hypot(this.x[node] - x, this.y[node] - y) - this.radius(node);
    return nearest(this.nodes.length, gap, 2);
  }

  edgeAt(x, y) {
    const gap = (edge) => {
      const a = this.graph.sources[edge], b = this.graph.targets[edge], dx = this.x[b] - this.x[a], dy = this.y[b] - this.y[a];
      const along = Math.min(Math.max(((x - this.x[a]) * dx + (y - this.y[a]) * dy) / (dx * dx + dy * dy), 0), 1);
      return Math.hypot(this.x[a] + along * dx - x, this.y[a] + along * dy - y);
    };
    return nearest(this.shownEdges, gap, 5);
  }
}

function nearest(count, gapOf, within) {
  let best = null;
  for (let i = 0; i < count; i++) {
    const gap = gapOf(i);
    if (gap < within) [best, within] = [i, gap];
  }
  return best;
}

function drawNetwork(graph) {
  const canvas = find("#network-canvas"), panel = find("#node-panel"), search = find("#node-search");
  const view = new NetworkView(canvas, graph), columns = nodeColumns(graph);
  const facts = (node) => columns.map(({ title, values, numeric }) => [title, numeric && values[node] !== null ? brief(values[node]) : values[node]]);
  const texts = graph.names.map((name, node) => [name, ...columns.filter((c) => !c.numeric).map((c) => c.values[node])].join("\n").toLowerCase());
  const around = (node) => [node, ...view.edgesOf[node].map((edge) => view.other(edge, node))];
  const entry = (node, note, colour = SOFT) => html(
    "button",
    { onclick: () => { choose(node); view.fit(around(node)); } },
    html("span", {}, graph.names[node]),
    html("span", { style: `color: ${colour}` }, note),
  );

  function choose(node) {
    const wanted = search.value.trim().toLowerCase(), exact = (other) => graph.names[other].toLowerCase() === wanted;
    view.chosen = node;
    view.marked = wanted ? view.byDegree.filter((other) => texts[other].includes(wanted)).sort((a, b) => exact(b) - exact(a)) : null;
    if (node === null) {
      const listed = view.marked ?? view.byDegree;
      panel.replaceChildren(
        html("h4", {}, wanted ? `${whole(listed.length)} found` : "Best connected"),
        html("p", {}, "Scroll to zoom, drag to move, and point at an edge for its weight."),
        ...listed.slice(0, MOST_LISTED).map((other) => entry(other, whole(view.edgesOf[other].length))),
      );
    } else {
      const neighbour = (edge) => entry(view.other(edge, node), signed(graph.weights[edge]), graph.weights[edge] < 0 ? NEGATIVE : POSITIVE);
      panel.replaceChildren(html("h4", {}, graph.names[node]), factList(facts(node)), html("h4", {}, "Neighbours"), ...view.edgesOf[node].map(neighbour));
    }
    panel.scrollTop = 0;
    view.redraw();
  }

  function hover(event) {
    const node = view.nodeAt(event.offsetX, event.offsetY), edge = node === null ? view.edgeAt(event.offsetX, event.offsetY) : null;
    if (edge !== view.hoveredEdge) view.redraw();
    view.hoveredEdge = edge;
    canvas.style.cursor = node === null ? "" : "pointer";
    if (node !== null) return showTip(event, graph.names[node], facts(node));
    if (edge === null) return hideTip();
    showTip(event, `${graph.names[graph.sources[edge]]} – ${graph.names[graph.targets[edge]]}`, [
      ["sign", graph.weights[edge] < 0 ? "negative" : "positive"],
      ["partial correlation", signed(graph.weights[edge])],
      ["p, weakest test", probability(graph.p[edge])],
      ["q, level 0", probability(graph.q[edge])],
    ]);
  }

  followPointer(view, hover, choose);
  search.oninput = () => choose(null);
  search.onkeydown = ({ key }) => key === "Enter" && view.marked?.length && panel.querySelector("button").click();
  find("#zoom-fit").onclick = () => { search.value = ""; choose(null); view.fit(); };
  connectControls(view, columns);
  atEachWidth(canvas, () => view.fit());
  choose(null);
  return view;
}

// The node table's columns that tell nodes apart.
function nodeColumns(graph) {
  return graph.columns.filter(([title, cells]) => title === "degree" || new Set(cells).size > 1).map(([title, cells]) => {
    const numeric = ["degree", "prevalence", "mean_share", "size"].includes(title);
    return { title: numeric ? spaced(title) : title, numeric, values: cells.map((cell) => (cell === "" ? null : numeric ? Number(cell) : cell)) };
  });
}

function followPointer(view, hover, choose) {
  const { canvas } = view;
  let held = null;
  canvas.onpointerdown = (event) => {
    held = { x: event.offsetX, y: event.offsetY, travelled: 0 };
    canvas.setPointerCapture(event.pointerId);
  };
  canvas.onpointermove = (event) => {
    if (!held) return hover(event);
    const right = event.offsetX - held.x, down = event.offsetY - held.y;
    held = { x: event.offsetX, y: event.offsetY, travelled: held.travelled + Math.hypot(right, down) };
    hideTip();
    view.move(right, down);
  };
  canvas.onpointerup = (event) => held?.travelled < 4 && choose(view.nodeAt(event.offsetX, event.offsetY));
  canvas.onlostpointercapture = () => (held = null);
  canvas.onpointerleave = () => { hideTip(); view.hoveredEdge = null; view.redraw(); };
  canvas.addEventListener("wheel", (event) => {
    event.preventDefault();
    hideTip();
    view.zoom(Math.exp(-event.deltaY * (event.deltaMode ? 0.05 : 0.002)), event.offsetX, event.offsetY);
  }, { passive: false });
}

function connectControls(view, columns) {
  const { weights } = view.graph, negatives = weights.filter((weight) => weight < 0).length;
  const slider = find("#least-weight"), select = find("#node-colour");

  function recolour() {
    const { values, numeric } = columns[select.selectedIndex], { colours, legend } = colouring(values, numeric);
    find("#node-legend").replaceChildren(...legend);
    view.colours = colours;
  }

  offer(select, columns.map(({ title }) => title), () => { recolour(); view.redraw(); });
  const fewKinds = columns.findIndex(({ numeric, values, title }) => !numeric && title !== "copies" && new Set(values).size <= 2 * KINDS.length);
  select.selectedIndex = fewKinds >= 0 ? fewKinds : Math.max(0, columns.findIndex(({ title }) => title === "mean share"));
  recolour();
  find("#edge-legend").append(
    swatch(POSITIVE, `positive (${whole(weights.length - negatives)})`),
    swatch(NEGATIVE, `negative (${whole(negatives)})`),
    "weight: partial correlation; node size: degree",
  );
  slider.max = Math.abs(weights[0]);
  slider.oninput = () => {
    view.leastWeight = slider.valueAsNumber;
    find("#least-shown").value = view.leastWeight.toFixed(2);
    view.redraw();
  };
  find("#zoom-in").onclick = () => view.zoom(1.5);
  find("#zoom-out").onclick = () => view.zoom(1 / 1.5);
  find("#save-network").onclick = () => view.canvas.toBlob((blob) => download("network.png", blob));
}
