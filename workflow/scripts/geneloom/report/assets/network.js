// The network: its controls, its legend, and what the mouse, fingers and keys do on its canvas.

const MOST_P = [1, 1e-3, 1e-4, 1e-6, 1e-10];
const MOST_NODE_COLOURS = 12;

// The nodes' tables if there are several, or the highest rank at which no taxon has most nodes, or else a column of few kinds.
function firstColouring(columns, graph) {
  const drawn = ({ values }) => values.slice(0, (graph.confident ?? graph.every).x.length).filter((value) => value !== null);
  const isMixed = (column) => most([...usesOf(drawn(column)).values()]) <= 0.6 * drawn(column).length;
  const ranks = columns.filter((column) => graph.ranks.includes(column.title) && drawn(column).length);
  const isFew = (column) => !column.isQuantity && column.title !== "copies" && new Set(column.values).size <= KINDS.length;
  const chosen = columns.find(({ title }) => title === "table") ?? ranks.find(isMixed) ?? ranks[0] ?? columns.find(isFew) ?? columns.find(({ title }) => title === "mean share");
  return Math.max(0, columns.indexOf(chosen));
}

function edgeLegend(graph, edges, title) {
  const negative = edges.filter((edge) => graph.weights[edge] < 0).length, shown = new Set(edges);
  const marks = Object.entries(graph.marks).map(([mark, marked]) => [MARKS[mark], marked.filter((edge) => shown.has(edge)).length]);
  const widths = edges.length > MOST_WIDENED ? [] : [0.2, 0.6];
  return [
    { label: title },
    { colour: POSITIVE, stroke: 2, label: `positive (${whole(edges.length - negative)})` },
    { colour: NEGATIVE, stroke: 2, label: `negative (${whole(negative)})` },
    ...marks.filter(([, count]) => count).map(([mark, count]) => ({ colour: SOFT, stroke: 2, isDashed: true, label: `${mark} (${whole(count)})` })),
    ...widths.map((weight) => ({ colour: SOFT, stroke: strokeOf(weight), label: `|partial r| ${weight}` })),
  ];
}

function drawNetwork(graph, shares, adjusted, comparison, samples) {
  const canvas = find("#network-canvas"), search = find("#node-search"), key = find("#network-legend");
  const [edgeSet, mostP, slider, colourBy] = ["#edge-set", "#most-p", "#least-weight", "#node-colour"].map(find);
  const view = new NetworkView(canvas, graph, showKey), columns = nodeColumns(graph);
  const layouts = [["confident", graph.confident], ["all", graph.every]].filter(([, layout]) => layout);
  const panel = new NetworkPanel(view, columns, new EdgePlot(view, shares, adjusted, samples), comparison, () => {
    [edgeSet.selectedIndex, mostP.selectedIndex, slider.value] = [layouts.length - 1, 0, 0];
    refilter();
  });
  let rules, nodeColours, shownKey;

  function legend() {
    const { nodes, edges } = view.seen, part = nodes.length < view.nodes.length ? [[{ label: `${whole(nodes.length)} of ${whole(view.nodes.length)} nodes in view` }]] : [];
    return [edgeLegend(graph, edges, rules), nodeColours.legendFor(nodes), ...part];
  }

  function showKey() {
    const lines = legend(), state = JSON.stringify([lines, key.clientWidth]);
    if (state !== shownKey && key.clientWidth) showLegend(key, lines);
    shownKey = state;
  }

  function drawForPaper(width) {
    const height = width * 0.75, { drawing, named } = view.drawing(width, height), count = view.seen.nodes.length;
    const names = view.hasNames && named < count ? [[{ label: `${whole(named)} of ${whole(count)} nodes named` }]] : [];
    return { height, parts: [drawing], legend: [...legend(), ...names] };
  }

  function refilter() {
    const [name, layout] = layouts[edgeSet.selectedIndex], p = MOST_P[mostP.selectedIndex], weight = slider.valueAsNumber;
    const { title, values, isQuantity } = columns[colourBy.selectedIndex];
    find("#least-shown").value = weight.toFixed(2);
    view.filter(layout, (edge) => graph.p[edge] <= p && Math.abs(graph.weights[edge]) >= weight);
    // No choice of edges changes a node's colour.
    nodeColours = colouring(`nodes by ${title}, sized by degree`, values.slice(0, graph.every.x.length), isQuantity, MOST_NODE_COLOURS, graph.confident?.x.length);
    rules = [`${name} edges`, p < 1 && `p ≤ ${mostP.value}`, weight && `|r| ≥ ${weight}`].filter(Boolean).join(", ");
    view.colours = nodeColours.colours;
    panel.choose({ node: view.node, edge: view.edges.includes(view.edge) ? view.edge : null });
  }

  offer(edgeSet, layouts.map(([name, layout]) => `${name} (${whole(layout.edges)})`), refilter);
  offer(mostP, MOST_P.map((p) => (p < 1 ? p.toExponential() : "any")), refilter);
  offer(colourBy, columns.map(({ title }) => title), refilter);
  colourBy.selectedIndex = firstColouring(columns, graph);
  slider.max = most(graph.weights.map(Math.abs));
  slider.oninput = refilter;
  search.oninput = () => panel.search(search.value);
  search.addEventListener("keydown", ({ key: pressed }) => { if (pressed === "Enter" && view.found?.length) panel.goTo(view.found[0]); });
  find("#node-names").onchange = ({ target }) => Object.assign(view, { hasNames: target.checked }).redraw();
  find("#zoom-in").onclick = () => view.zoom(1.5);
  find("#zoom-out").onclick = () => view.zoom(1 / 1.5);
  find("#zoom-fit").onclick = () => panel.search((search.value = ""));
  followPointers(view, panel);
  followKeys(view, panel);
  offerSaving(find("#graph"), drawForPaper);
  offerPrinting(key, "The network", drawForPaper, SAVED_WIDTH);
  refilter();
  atEachWidth(canvas, () => { if (canvas.clientWidth) view.fit(); });
  return view;
}

// One finger scrolls the page up and down, and so does the wheel.
function followPointers(view, panel) {
  const { canvas, graph } = view, held = new Map();
  let travelled = 0;

  function hover(event) {
    const { node, edge } = view.pick(event.offsetX, event.offsetY, 5);
    if (edge !== view.hoveredEdge) view.redraw();
    view.hoveredEdge = edge;
    canvas.style.cursor = node === null && edge === null ? "" : "pointer";
    if (node !== null) showTip(event, graph.labels[node], panel.nodeFacts(node));
    else if (edge !== null) showTip(event, `${graph.labels[graph.sources[edge]]} – ${graph.labels[graph.targets[edge]]}`, panel.edgeFacts(edge));
    else hideTip();
  }

  function drag(event) {
    const from = held.get(event.pointerId), to = { x: event.offsetX, y: event.offsetY };
    const other = [...held.values()].find((place) => place !== from), apart = ({ x, y }) => Math.hypot(x - other.x, y - other.y) || 1;
    held.set(event.pointerId, to);
    travelled += Math.hypot(to.x - from.x, to.y - from.y);
    view.move((to.x - from.x) / held.size, (to.y - from.y) / held.size);
    if (other) view.zoom(apart(to) / apart(from), (to.x + other.x) / 2, (to.y + other.y) / 2);
  }

  canvas.onpointerdown = (event) => {
    travelled = held.size ? Infinity : 0;
    held.set(event.pointerId, { x: event.offsetX, y: event.offsetY });
    canvas.setPointerCapture(event.pointerId);
  };
  canvas.onpointermove = (event) => (held.has(event.pointerId) ? drag(event) : hover(event));
  canvas.onpointerup = (event) => {
    if (held.has(event.pointerId) && travelled < 8) panel.choose(view.pick(event.offsetX, event.offsetY, isMouse(event) ? 5 : REACH));
  };
  canvas.onlostpointercapture = (event) => { held.delete(event.pointerId); };
  canvas.onpointerleave = () => { hideTip(); view.hoveredEdge = null; view.redraw(); };
  // A pinch on a touchpad comes as the wheel with Ctrl.
  canvas.addEventListener("wheel", (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    view.zoom(Math.exp(-clamped(event.deltaY * (event.deltaMode ? 20 : 1), -30, 30) / 100), event.offsetX, event.offsetY);
  }, { passive: false });
}

function followKeys(view, panel) {
  const STEP = 60, zooms = { "+": 1.5, "=": 1.5, "-": 1 / 1.5 };
  view.canvas.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (ARROWS[event.key]) view.move(...ARROWS[event.key].map((way) => -STEP * way));
    else if (zooms[event.key]) view.zoom(zooms[event.key]);
    else if (event.key === "Escape") panel.choose({});
    else return;
    event.preventDefault();
  });
}
