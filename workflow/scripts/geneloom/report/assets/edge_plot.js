// The two ends of an edge in each sample: as they were counted, or as they were tested.

// Two bytes each, the lower first.
function decoded(base64) {
  return new DataView(Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0)).buffer);
}

class EdgePlot {
  constructor(view, shares, adjusted, samples) {
    Object.assign(this, { view, graph: view.graph, shares, adjusted, samples, card: find("#edge"), menu: find("#edge-values") });
    if (!shares && !adjusted) return;
    samples.figures.push((this.figure = new Figure(this.card, (width) => this.draw(width))));
    this.menu.onchange = () => this.figure.redraw();
  }

  // Whether the page holds values of both ends of the view's edge.
  show() {
    const [counted, tested] = this.menu.options, { edge } = this.view;
    if (edge !== null) {
      const ends = [this.graph.sources[edge], this.graph.targets[edge]];
      this.ends = [ends.map((node) => this.countedValues(node)), ends.map((node) => this.testedValues(node))];
      [counted.disabled, tested.disabled] = this.ends.map((both) => !both.every(Boolean));
      if (this.menu.options[this.menu.selectedIndex].disabled) this.menu.selectedIndex = counted.disabled ? 1 : 0;
    }
    this.card.hidden = edge === null || (counted.disabled && tested.disabled);
    this.figure?.redraw();
    return !this.card.hidden;
  }

  // This and `testedValues` give a node's values, with the axis for them and their text; or null.
  countedValues(node) {
    const { shares, graph } = this, name = graph.labels[node];
    if (shares && graph.columns.kind?.[node] === "metadata") return this.metadataValues(node);
    if (!shares || node >= shares.nodes) return null;
    const codes = (this.shareCodes ??= decoded(shares.codes)), count = shares.samples.length;
    const values = range(count).map((at) => codes.getUint16(2 * (node * count + at), true)).map((code) => code && 10 ** ((shares.decades * (code - 65535)) / 65534));
    // A node of a further table is not in the run's own.
    return values.some(Boolean) ? { name, values, axis: shareAxis(name, values), text: (share) => `${brief(100 * share)}%`, areShares: true } : null;
  }

  metadataValues(node) {
    const { shares, samples, graph } = this, name = graph.labels[node], own = graph.names[node].replace(/^metadata:/, "");
    const column = samples.columns.find(({ title, numbers }) => (own === title && numbers) || own.startsWith(`${title}=`));
    if (!column) return null;
    if (own === column.title) {
      const values = shares.samples.map((at) => column.numbers[at]);
      return { name, values, axis: { ...axisAround(name, values, { format: plainly }), place: Number }, text: plainly };
    }
    const values = shares.samples.map((at) => Number(own.toLowerCase() === `${column.title}=${column.values[at]}`.toLowerCase()));
    const axis = { title: name, low: -0.5, high: 1.5, ticks: [[0, "no"], [1, "yes"]], place: (value, spread) => value + spread };
    return { name, values, axis, text: (value) => (value ? "yes" : "no") };
  }

  testedValues(node) {
    const { adjusted } = this, row = adjusted?.nodes.indexOf(node) ?? -1, name = this.graph.labels[node];
    if (row < 0) return null;
    const codes = (this.adjustedCodes ??= decoded(adjusted.codes)), count = adjusted.samples.length;
    const values = range(count).map((at) => codes.getInt16(2 * (row * count + at), true) / adjusted.steps);
    return { name, values, axis: { ...axisAround(`${name} (SD)`, values, { format: brief }), place: Number }, text: (value) => `${value.toFixed(2)} SD` };
  }

  draw(width) {
    const isTested = this.menu.selectedIndex === 1, ends = this.ends[this.menu.selectedIndex], [across, up] = ends;
    const points = (isTested ? this.adjusted : this.shares).samples.map((at, k) => {
      const facts = ends.map(({ name, values, text }) => [name, text(values[k])]);
      return this.samples.point(at, across.axis.place(across.values[k], jitter(at)), up.axis.place(up.values[k], otherJitter(at)), facts);
    });
    const drawn = this.samples.scatter(width, Math.min(width * 0.85, 500), across.axis, up.axis, points);
    const atOrigin = across.values.filter((value, k) => !value && !up.values[k]).length;
    if (atOrigin && (isTested || (across.areShares && up.areShares))) {
      drawn.legend.unshift([{ label: `${whole(atOrigin)} of ${whole(points.length)} samples at (0, 0)` }]);
    }
    const zeros = ends.some(({ areShares, values }) => areShares && values.includes(0)) ? " Zeros are spread out, so that they can be seen." : "";
    caption(this.card, `${whole(points.length)} of the network's samples, ` + (isTested
      ? "transformed and adjusted, in standard deviations. The edge is what is left of this once other nodes are allowed for."
      : `as they were counted.${zeros} The edge is what is left of this after adjusting, and allowing for other nodes.`));
    return drawn;
  }
}
