// What is seen of the network: which edges, from where, and with what lit.

const POSITIVE = "#2b7bba", NEGATIVE = "#d6452f";
const MOST_LABELS = 80, HUBS_NAMED_ON_PAPER = 20, MOST_AVOIDED = 200, MOST_WIDENED = 3000;
const strokeOf = (weight) => 0.6 + 3.5 * Math.abs(weight);
const colourOfEdge = (weight) => (weight < 0 ? NEGATIVE : POSITIVE);

class NetworkView {
  constructor(canvas, graph, onpaint) {
    Object.assign(this, { canvas, graph, onpaint, node: null, edge: null, found: null, hoveredEdge: null, hasNames: true });
    this.marked = new Set(Object.values(graph.marks).flat());
  }

  other(edge, node) {
    return this.graph.sources[edge] + this.graph.targets[edge] - node;
  }

  // Shows those of the layout's edges that pass, and the nodes that they join.
  filter(layout, passes) {
    const { sources, targets, names } = this.graph, isNew = layout !== this.layout;
    Object.assign(this, { layout, edges: range(layout.edges).filter(passes), edgesOf: names.map(() => []) });
    for (const edge of this.edges) for (const end of [sources[edge], targets[edge]]) this.edgesOf[end].push(edge);
    this.nodes = range(layout.x.length).filter((node) => this.degree(node)).sort((a, b) => this.degree(b) - this.degree(a));
    if (isNew) this.fit();
  }

  degree(node) {
    return this.edgesOf[node].length;
  }

  around(node) {
    return [node, ...this.edgesOf[node].map((edge) => this.other(edge, node))];
  }

  radius(node) {
    const usual = Math.min(Math.max(this.scale * 0.16, (this.width / 14) / Math.sqrt(this.layout.x.length), 1.1), 5);
    return usual * Math.min(0.7 + 0.36 * Math.sqrt(this.degree(node)), 2.6);
  }

  // Nodes that are not drawn are passed over, and with none left the whole is shown.
  fit(nodes = [], width = this.canvas.clientWidth, height = this.canvas.clientHeight) {
    nodes = nodes.filter((node) => this.degree(node));
    const [xs, ys] = [this.layout.x, this.layout.y].map((places) => (nodes.length ? nodes.map((node) => places[node]) : places));
    const scale = Math.min((width * 0.84) / (most(xs) - least(xs)), (height - 70) / (most(ys) - least(ys)), 110);
    Object.assign(this, { width, height, scale, left: width / 2 - (scale * (most(xs) + least(xs))) / 2, top: height / 2 - (scale * (most(ys) + least(ys))) / 2 });
    this.move(0, 0);
  }

  zoom(factor, x = this.width / 2, y = this.height / 2) {
    factor = clamped(this.scale * factor, 0.2, 600) / this.scale;
    this.scale *= factor;
    this.move((this.left - x) * (factor - 1), (this.top - y) * (factor - 1));
  }

  move(right, down) {
    this.left += right;
    this.top += down;
    this.x = this.layout.x.map((x) => this.left + x * this.scale);
    this.y = this.layout.y.map((y) => this.top + y * this.scale);
    this.redraw();
  }

  redraw() {
    this.frame ||= requestAnimationFrame(() => {
      this.frame = 0;
      this.paint(new CanvasPainter(this.canvas));
      this.onpaint();
    });
  }

  // The nodes that are in view, and the edges between them.
  get seen() {
    const nodes = this.inView(this.nodes), has = new Set(nodes), { sources, targets } = this.graph;
    return { nodes, edges: this.edges.filter((edge) => has.has(sources[edge]) && has.has(targets[edge])) };
  }

  // What is `seen`, as SVG of another size, and the number of nodes that it names.
  drawing(width, height) {
    const copy = Object.assign(Object.create(this), this.seen, { hoveredEdge: null, redraw() {} }), painter = new SvgPainter(width, height);
    const { lit } = this, [nodes, edges] = [new Set(copy.nodes), new Set(copy.edges)];
    Object.defineProperty(copy, "lit", { value: { nodes: lit.nodes.filter((node) => nodes.has(node)), edges: lit.edges.filter((edge) => edges.has(edge)) } });
    copy.fit(copy.nodes, width, height);
    const named = copy.paint(painter, true);
    return { drawing: painter.drawing, named };
  }

  // The nodes and edges that stand out from the rest.
  get lit() {
    const { sources, targets } = this.graph;
    if (this.edge !== null) return { nodes: [sources[this.edge], targets[this.edge]], edges: [this.edge] };
    if (this.node !== null) return { nodes: this.around(this.node).filter((node) => this.degree(node)), edges: this.edgesOf[this.node] };
    return { nodes: (this.found ?? []).filter((node) => this.degree(node)), edges: [] };
  }

  // Gives the number of nodes that it named.
  paint(painter, isForPaper = false) {
    const { lit } = this, isFaded = lit.nodes.length > 0, isCrowded = this.edges.length > MOST_WIDENED;
    const hovered = this.hoveredEdge === null ? [] : [this.hoveredEdge];
    painter.layer(isFaded ? 0.12 : isCrowded && this.scale < 25 ? 0.3 : 0.7);
    this.strokeEdges(painter, this.edges, isCrowded ? () => painter.thinnest : strokeOf);
    painter.layer(isFaded ? 0.25 : 1);
    this.fillNodes(painter, this.nodes, 0);
    painter.layer(1);
    this.strokeEdges(painter, [...lit.edges, ...hovered], (weight) => 1.6 * strokeOf(weight));
    this.fillNodes(painter, lit.nodes, 1.5);
    const seen = this.inView(isFaded ? lit.nodes : this.nodes), room = (this.width * this.height) / 40000;
    const areFew = isFaded || seen.length <= (isForPaper ? MOST_LABELS : 4 * room);
    const count = areFew ? MOST_LABELS : isForPaper ? HUBS_NAMED_ON_PAPER : Math.ceil(room);
    return this.hasNames ? this.writeLabels(painter, seen, count) : 0;
  }

  strokeEdges(painter, edges, widthOfEdge) {
    const { sources, targets, weights } = this.graph, { x, y, width, height } = this;
    for (const edge of edges) {
      const a = sources[edge], b = targets[edge];
      if (Math.max(x[a], x[b]) < 0 || Math.max(y[a], y[b]) < 0 || Math.min(x[a], x[b]) > width || Math.min(y[a], y[b]) > height) continue;
      painter.line(x[a], y[a], x[b], y[b], colourOfEdge(weights[edge]), widthOfEdge(weights[edge]), this.marked.has(edge));
    }
  }

  inView(nodes) {
    const { x, y, width, height } = this;
    return nodes.filter((node) => x[node] > -9 && y[node] > -9 && x[node] < width + 9 && y[node] < height + 9);
  }

  fillNodes(painter, nodes, growth) {
    for (const node of this.inView(nodes)) painter.disc(this.x[node], this.y[node], this.radius(node) + growth, this.colours[node]);
  }

  // Labels `count` of `nodes` that have room, and gives their number. Where nodes are few, no label
  // covers one, and a line leads to a label that has to stand further off.
  writeLabels(painter, nodes, count) {
    const pointOf = (node) => ({ x: this.x[node], y: this.y[node], radius: this.radius(node) + 1 });
    const area = { left: 0, top: 0, right: this.width, bottom: this.height };
    const placer = new LabelPlacer(area, nodes.length > MOST_AVOIDED ? [] : nodes.map(pointOf), nodes.length > count ? LABEL_REACHES.slice(0, 2) : LABEL_REACHES);
    let written = 0;
    for (const node of nodes.slice(0, 3 * count)) {
      written += writeLabel(painter, placer, pointOf(node), fitted(this.graph.labels[node], Math.min(200, this.width / 2.5), LABEL_TEXT));
      if (written === count) break;
    }
    return written;
  }

  // The node at a point, or else the edge. Both are null if nothing is within `reach`.
  pick(x, y, reach) {
    const node = nearest(this.nodes, (each) => Math.hypot(this.x[each] - x, this.y[each] - y) - this.radius(each), reach / 2);
    const gap = (edge) => {
      const a = this.graph.sources[edge], b = this.graph.targets[edge], dx = this.x[b] - this.x[a], dy = this.y[b] - this.y[a];
      const along = clamped(((x - this.x[a]) * dx + (y - this.y[a]) * dy) / (dx * dx + dy * dy), 0, 1);
      return Math.hypot(this.x[a] + along * dx - x, this.y[a] + along * dy - y);
    };
    return { node, edge: node === null ? nearest(this.edges, gap, reach) : null };
  }
}
