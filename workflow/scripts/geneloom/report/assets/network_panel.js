// Beside the network: the results of a search, a node with its neighbours, or an edge with its samples.

const MOST_LISTED = 100;
const NODE_NUMBERS = ["degree", "prevalence", "mean_share", "size", "ani", "aligned_fraction"];
const MARKS = { same_organism: "nearly proportional groups", near_identical: "near-identical sequences" };
const HUBS = "Hubs seldom recur: between two halves of a real cohort, only one to three of the top ten were the same.";

// The node table's columns that tell nodes apart.
function nodeColumns(graph) {
  return Object.entries(graph.columns).filter(([title, cells]) => title === "degree" || new Set(cells).size > 1).map(([title, cells]) => {
    const isQuantity = NODE_NUMBERS.includes(title), values = cells.map((cell) => (cell === "" ? null : isQuantity ? Number(cell) : cell));
    return { title: isQuantity ? spaced(title) : title, isQuantity, values };
  });
}

class NetworkPanel {
  // `showEvery` lifts the filters on edges.
  constructor(view, columns, plot, comparison, showEvery) {
    const { graph } = view, described = columns.filter(({ isQuantity }) => !isQuantity);
    Object.assign(this, { view, graph, columns, plot, comparison, showEvery, panel: find("#node-panel"), wanted: "" });
    this.texts = graph.names.map((name, node) => searchable([name, graph.labels[node], ...described.map(({ values }) => values[node])].join("\n")));
    this.leftOut = Object.entries(graph.left_out).map((entry) => ({ entry, text: searchable(entry[0]) }));
  }

  search(text) {
    const { view, graph } = this, wanted = (this.wanted = searchable(text));
    const isExact = (node) => [graph.names[node], graph.labels[node]].some((name) => searchable(name) === wanted);
    const found = range(graph.names.length).filter((node) => this.texts[node].includes(wanted));
    const exact = new Set(wanted ? found.filter(isExact) : []);
    view.found = wanted ? found.sort((a, b) => exact.has(b) - exact.has(a) || view.degree(b) - view.degree(a)) : null;
    this.choose({});
    view.fit(view.found ?? []);
  }

  choose({ node = null, edge = null }) {
    const { view, panel } = this, hadFocus = panel.contains(document.activeElement);
    Object.assign(view, { node, edge });
    const hasPlot = this.plot.show();
    panel.replaceChildren(...(edge !== null ? this.ofEdge(edge, hasPlot) : node !== null ? this.ofNode(node) : this.list()));
    panel.parentNode.scrollTop = 0;
    if (hadFocus) panel.focus({ preventScroll: true }); // the button that had it is gone
    view.redraw();
  }

  goTo(node) {
    this.choose({ node });
    this.view.fit(this.view.around(node));
  }

  entry(node, ...after) {
    return html("div", { class: "entry" }, html("button", { onclick: () => this.goTo(node) }, this.graph.labels[node]), ...after);
  }

  list() {
    const { view, wanted } = this, nodes = view.found ?? view.nodes;
    const note = (node) => (view.degree(node) ? whole(view.degree(node)) : node < this.graph.every.x.length ? "filtered out" : "no edge");
    const entries = nodes.slice(0, MOST_LISTED).map((node) => this.entry(node, html("span", {}, note(node))));
    if (!wanted) return [html("h4", {}, "Best connected"), html("p", {}, nodes.length ? HUBS : "No edge passes the filters."), ...entries];
    const leftOut = this.leftOut.filter(({ text }) => text.includes(wanted)).slice(0, MOST_LISTED).map(({ entry }) => entry);
    const nowhere = "No node here has that name or annotation. network.nodes.tsv lists every node, and network.dropped.tsv what was left out.";
    return [
      html("h4", {}, `${whole(nodes.length)} found`),
      ...entries,
      ...(leftOut.length ? [html("h4", {}, "Left out of the network"), factList(leftOut)] : nodes.length ? [] : [html("p", {}, nowhere)]),
    ];
  }

  nodeFacts(node) {
    const { names, labels, ranks } = this.graph, { degree } = this.graph.columns;
    const taxa = ranks.map((rank) => this.graph.columns[rank][node]).filter(Boolean).join(" › ");
    const others = this.columns.filter(({ title, values }) => !ranks.includes(title) && title !== "degree" && !(taxa && /__/.test(values[node])));
    return [
      ["name", labels[node].includes(names[node]) ? null : names[node]],
      ["taxon", taxa],
      ["edges", `${whole(this.view.degree(node))} shown, of ${whole(degree[node])}`],
      ...others.map(({ title, values, isQuantity }) => [title, isQuantity && values[node] !== null ? brief(values[node]) : values[node]]),
    ];
  }

  edgeFacts(edge) {
    const { weights, p, q, marks, confident } = this.graph;
    return [
      ["partial correlation", signed(weights[edge])],
      ["p, weakest test", probability(p[edge])],
      ["confident", `${edge < (confident?.edges ?? 0) ? "yes" : "no"} (q = ${probability(q[edge])})`],
      ["caution", Object.keys(marks).filter((mark) => marks[mark].includes(edge)).map((mark) => MARKS[mark]).join("; ")],
      ...this.groupFacts(edge),
    ];
  }

  // Of an edge that differs between the groups that were compared.
  groupFacts(edge) {
    const { graph, comparison } = this, ends = [graph.sources[edge], graph.targets[edge]].map((node) => graph.names[node]);
    const pair = comparison?.pairs.find(({ names, q }) => q <= comparison.q && ends.every((end) => names.includes(end)));
    if (!pair) return [];
    const weights = comparison.groups.map(([name], group) => [`in ${name}`, pair.weights[group] === null ? null : signed(pair.weights[group])]);
    return [[`differs by ${comparison.column}`, `q = ${probability(pair.q)}`], ...weights];
  }

  ofNode(node) {
    const { view, graph } = this, size = (edge) => Math.abs(graph.weights[edge]);
    const parts = [html("h4", {}, graph.labels[node]), factList(this.nodeFacts(node))];
    if (view.degree(node)) {
      const weight = (edge) => html(
        "button",
        { onclick: () => this.choose({ edge }), style: `color: ${colourOfEdge(graph.weights[edge])}`, "aria-label": `The edge, ${signed(graph.weights[edge])}` },
        signed(graph.weights[edge]),
      );
      const edges = [...view.edgesOf[node]].sort((a, b) => size(b) - size(a));
      return [...parts, html("h4", {}, "Neighbours"), ...edges.map((edge) => this.entry(view.other(edge, node), weight(edge)))];
    }
    if (node < graph.every.x.length) {
      const lift = () => { this.showEvery(); this.goTo(node); };
      return [...parts, html("p", {}, "It is not drawn, since none of its edges passes the filters."), html("button", { onclick: lift }, "Show all edges")];
    }
    return [...parts, html("p", {}, Number(graph.columns.degree[node])
      ? "Its edges are too weak to be among those drawn. network.tsv has them."
      : "It is not drawn, since it has no edge: the tests left it no direct association with another node.")];
  }

  ofEdge(edge, hasPlot) {
    const ends = [this.graph.sources[edge], this.graph.targets[edge]];
    const lacking = hasPlot ? [] : [html("p", {}, "This page does not hold the abundances of both ends.")];
    return [html("h4", {}, "Edge"), ...ends.map((node) => this.entry(node)), factList(this.edgeFacts(edge)), ...lacking];
  }
}
