// What became of the reads: the table of samples, the mapping rate and the identities.

const ROWS_AT_ONCE = 100;
const LOSSES = ["#d9dee4", "#f3d9a4", "#d9b8d4", "#f0b49a", "#b5d6c3", "#b7d3e6"];
const LOSS_NAMES = { trimmed: "too short", not_host: "host", with_primers: "no primer", filtered: "filtered out", on_present_genomes: "on absent genomes" };
const lossName = (step) => LOSS_NAMES[step] ?? `not ${spaced(step)}`;

// `oneSample` is the view of a single sample, or null.
function drawFate(fate, oneSample) {
  const { chain } = fate, last = chain.length - 1, deepest = most(fate.left.map((left) => left[0])) || 1;
  const percent = (value) => (value === null ? "–" : `${value.toFixed(1)}%`);
  const lossColour = (step) => LOSSES[(step - 1) % LOSSES.length];
  const columns = [
    { title: "sample", value: (i) => fate.samples[i] },
    { title: "share kept", value: (i) => fate.kept[i], format: percent },
    ...fate.steps.map((step, at) => ({ title: spaced(step), value: (i) => fate.left[i][at], format: whole })),
    { title: "mapping rate", value: (i) => fate.rates[i], format: percent },
    { title: "exact matches", value: (i) => fate.exact[i], format: percent },
  ];
  const urgency = (i) => ["failed", "few reads", "most lost", "", "blank"].indexOf(fate.flags[i]);
  const order = range(fate.samples.length).sort((a, b) => urgency(a) - urgency(b));
  const body = find("#fate tbody"), scroller = find("#reads .scroll"), search = find("#sample-search");
  let waiting = [];

  function bar(i) {
    const left = fate.left[i], share = (step) => (100 * left[chain[step]]) / (left[0] || 1);
    const losses = range(last).map((k) => `${lossColour(last - k)} 0 ${share(last - k - 1)}%`);
    const stops = [`${ACCENT} 0 ${share(last)}%`, ...losses];
    return html("div", { class: "bar", style: `width: ${(100 * left[0]) / deepest}%; background: linear-gradient(to right, ${stops})` });
  }

  function row(i) {
    const shares = () => fate.steps.map((step, at) => [spaced(step), percent((100 * fate.left[i][at]) / (fate.left[i][0] || 1))]);
    return html(
      "tr",
      ["failed", "blank"].includes(fate.flags[i]) ? { class: fate.flags[i] } : {},
      html("td", { class: "words" }, fate.flags[i] && html("mark", {}, fate.flags[i]), oneSample ? html("button", { class: "link", onclick: () => oneSample.open(fate.samples[i]) }, fate.samples[i]) : fate.samples[i]),
      ...columns.slice(1).map((column) => html("td", { "data-title": column.title }, column.format(column.value(i)))),
      html("td", tipped(() => [fate.samples[i], shares()]), bar(i)),
    );
  }

  // Rows are made as they are scrolled to, which keeps thousands of samples quick.
  const showMore = (count = ROWS_AT_ONCE) => body.append(...waiting.splice(0, count).map(row));

  function refill() {
    const wanted = searchable(search.value);
    waiting = order.filter((i) => searchable(`${fate.samples[i]}\n${fate.flags[i]}`).includes(wanted));
    find("#samples-found").value = `${whole(waiting.length)} of ${whole(order.length)} samples`;
    body.replaceChildren();
    scroller.scrollTop = 0;
    showMore();
  }

  const heads = sortingHeads(columns, order, refill);
  find("#fate thead").append(html("tr", {}, ...heads, html("th")));
  const losses = range(last).map((k) => ({ colour: lossColour(last - k), label: lossName(fate.steps[chain[last - k]]) }));
  const key = find("#fate-legend");
  atEachWidth(key, () => showLegend(key, [[{ colour: ACCENT, label: spaced(fate.steps.at(-1)) }, ...losses]]));
  find("#side-steps").hidden = chain.length === fate.steps.length;
  search.oninput = refill;
  scroller.onscroll = () => { if (scroller.scrollTop + 2 * scroller.clientHeight > scroller.scrollHeight) showMore(); };
  addEventListener("beforeprint", () => showMore(5000));
  refill();
}

// What all samples share comes first, and then what sets each group of them apart.
function drawTreatments(treatments) {
  const MOST_NAMED = 12, titles = Object.keys(treatments[0].cells), differs = (title) => new Set(treatments.map(({ cells }) => cells[title])).size > 1;
  const span = (lengths) => [...new Set([least(lengths), most(lengths)])].map(whole).join(" to ");
  const block = (heading, facts) => [html("h4", {}, heading), factList(facts.map(([title, value]) => [spaced(title), value]))];
  const shared = titles.filter((title) => !differs(title)).map((title) => [title, treatments[0].cells[title]]);
  const groups = treatments.length === 1 ? [] : treatments.flatMap(({ cells, samples, lengths }) => block(
    samples.slice(0, MOST_NAMED).join(", ") + (samples.length > MOST_NAMED ? ` and ${whole(samples.length - MOST_NAMED)} more` : ""),
    [...titles.filter(differs).map((title) => [title, cells[title] || "none"]), ["median_length", span(lengths)]],
  ));
  find("#treatments .scroll").append(...block("All samples", [...shared, ["median_length", span(treatments.flatMap(({ lengths }) => lengths))]]), ...groups);
}

function drawMappingRates(fate) {
  const figure = find("#mapping"), rates = fate.rates.filter((rate) => rate !== null).sort((a, b) => a - b);
  if (!rates.length) return figure.remove();
  const width = rates.at(-1) - rates[0] > 40 ? 2 : 1, bin = (rate) => Math.min(Math.floor(rate / width), 100 / width - 1);
  const low = Math.max(0, 10 * Math.floor(rates[0] / 10 - 0.2)), high = Math.min(100, 10 * Math.ceil(rates.at(-1) / 10 + 0.2));
  const bars = range(100 / width).map((at) => ({ from: at * width, to: (at + 1) * width, count: 0 }));
  for (const bar of bars) bar.title = `${bar.from}% to ${bar.to}% mapped`;
  for (const rate of rates) bars[bin(rate)].count++;
  new Figure(figure, (room) => histogram(room, linearAxis("reads mapped (%)", low, high), "samples", bars));
  caption(figure, `Of the reads that passed the steps before, a median of ${median(rates).toFixed(1)}% matched the catalogue.`);
}

function drawIdentities({ identities, steps, in_pairs: inPairs }) {
  const figure = find("#identity"), total = sum(identities);
  if (!total) return figure.remove();
  const low = Math.min(90, identities.findIndex((count) => count));
  const bars = identities.map((count, at) => ({ from: at - 0.5, to: at + 0.5, count, title: `${at}% identity` }));
  const unit = find("#read-unit").textContent;
  const mates = inPairs && steps.includes("aligned") ? " A pair counts once, shared between its mates' identities." : "";
  new Figure(figure, (width) => histogram(width, linearAxis("identity (%)", low - 0.5, 100.5), unit, bars));
  caption(figure, `Mapped ${unit} of all samples, rounded down to a whole percent; ${brief((100 * identities[100]) / total)}% match exactly.${mates}`);
}
