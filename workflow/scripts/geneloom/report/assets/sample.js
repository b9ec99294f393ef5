// One sample by itself: its commonest taxa, its reads, richness and metadata, and its place among the others.

class SampleView {
  // `samples` are those of the figures, but any sample of the table can be chosen.
  constructor({ abundance: table, commonest }, richness, fate, treatments, metadata, samples, features) {
    const [search, menu, level] = ["#one-search", "#one-sample", "#one-level"].map(find);
    const levels = [...commonest, table.commonest], names = table.samples.map(searchable);
    Object.assign(this, { table, richness, fate, treatments, metadata, samples, features, menu, level, levels, search });
    this.placeOf = new Map(table.drawn.map((sample, at) => [sample, at]));
    offer(menu, table.samples, () => this.show(menu.selectedIndex));
    offer(level, levels.map((each) => each.level), () => this.show(this.sample));
    level.selectedIndex = Math.max(0, levels.findIndex((each) => each.level === "genus"));
    search.oninput = () => {
      const wanted = searchable(search.value), exact = table.samples.indexOf(search.value.trim());
      const found = [exact, names.indexOf(wanted), names.findIndex((name) => name.includes(wanted))].find((at) => at >= 0);
      find("#one-found").value = found === undefined ? "No sample has that name." : "";
      if (found !== undefined) this.show(found);
    };
    find("#one-before").onclick = () => this.step(-1);
    find("#one-after").onclick = () => this.step(1);
    this.sample = table.drawn[samples.order[0]];
    this.figures = [new Figure(find("#one-taxa"), (width) => this.drawTaxa(width))];
    if (table.axes.length > 1) {
      this.figures.push(new Figure(find("#one-place"), (width) => this.drawPlace(width)));
      samples.figures.push(this.figures[1]);
    } else find("#one-place").remove();
    // A click in a figure moves nothing, but offers the way here.
    const way = find("#to-sample");
    samples.choose = (at) => {
      this.choose(table.drawn[at]);
      Object.assign(way, { hidden: false, textContent: `Open ${samples.names[at]}` });
    };
    way.onclick = () => this.open(table.samples[this.sample]);
    addEventListener("pointerdown", ({ target }) => { way.hidden ||= target !== way; });
    this.show(this.sample);
  }

  open(name) {
    this.choose(this.table.samples.indexOf(name));
    find("#to-sample").hidden = true;
    this.menu.focus();
    find("#sample").scrollIntoView();
  }

  choose(sample) {
    this.search.value = find("#one-found").value = "";
    this.show(sample);
  }

  // To its neighbour in the bars, which a finger may have meant.
  step(way) {
    const { order } = this.samples, place = order.indexOf(this.placeOf.get(this.sample));
    this.choose(this.table.drawn[order.at((place + way) % order.length)]);
  }

  show(sample) {
    this.sample = this.menu.selectedIndex = sample;
    find("#one-facts").replaceChildren(html("h4", {}, this.table.samples[sample]), factList(this.facts()));
    for (const figure of this.figures) figure.redraw();
  }

  facts() {
    const { table, richness, fate, sample, features } = this, row = fate?.samples.indexOf(table.samples[sample]) ?? -1;
    const rarefied = richness?.rarefied[sample] ?? null, at = this.placeOf.get(sample);
    const reads = row < 0 ? [["total", whole(rounded(table.totals[sample]))]] : [
      ["flagged", fate.flags[row]],
      ["reads kept", `${whole(fate.left[row].at(-1))} of ${whole(fate.left[row][0])}${fate.kept[row] === null ? "" : ` (${fate.kept[row].toFixed(1)}%)`}`],
    ];
    return [
      ...reads,
      ["richness", `${whole((richness?.observed ?? table.seen)[sample])} ${features}${rarefied === null ? "" : `; ${whole(Math.round(rarefied))} in ${whole(richness.depth)} counts`}`],
      ...table.axes.map((axis, k) => [`PCoA ${k + 1}`, at === undefined ? null : brief(axis[at])]),
      ...this.treatments.filter((each) => each.samples.includes(table.samples[sample])).slice(0, 1).flatMap(({ cells }) => [
        ["primers", [cells.forward_primer, cells.reverse_primer].filter(Boolean).join("; ")],
        ["notes on its reads", cells.notes],
      ]),
      ...this.metadata.map(({ title, values }) => [title, values[sample]]),
    ];
  }

  drawTaxa(width) {
    const { sample } = this, { level, names, labels, parts, percents, unassigned } = this.levels[this.level.selectedIndex];
    const none = unassigned[sample], others = parts[sample].length || none ? 100 - none - sum(percents[sample]) : 0;
    const row = (name, value, colour, facts = []) => ({ name, value, colour, text: `${brief(value)}%`, facts: [...facts, ["share", `${brief(value)}%`]] });
    const rows = [
      ...parts[sample].map((part, k) => row(labels[part], percents[sample][k], ACCENT, [["name", names[part] === labels[part] ? null : names[part]]])),
      ...[row("others", others, ABSENT), row("unassigned or left out", none, UNASSIGNED)].filter(({ value }) => value >= 0.05),
    ];
    const title = rows.length ? `${this.table.samples[sample]}, by ${level}` : "Nothing was counted in this sample.";
    return { ...barRows(width, rows), legend: [[{ label: title }]] };
  }

  drawPlace(width) {
    const at = this.placeOf.get(this.sample);
    caption(find("#one-place"), at === undefined ? "This sample is not among those that are drawn." : "");
    return drawOrdination(width, this.table, this.samples, new Set([at]));
  }
}
