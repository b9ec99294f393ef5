// The edges that differ between groups of samples: a row for each, with a dot for each group.

const MOST_DIFFERENCES_DRAWN = 40;

function drawDifferences(width, { column, groups, q: mostQ }, pairs) {
  const isNarrow = width < 600, pitch = isNarrow ? 40 : 22, TOP = 6, Q_WIDTH = 74;
  const names = pairs.map(({ labels }) => labels.map((text) => fitted(text, (isNarrow ? width : width * 0.5) / 2 - 14, 11)).join(" – "));
  const left = isNarrow ? 16 : 24 + most(names.map((name) => widthOf(name, 11))), right = width - Q_WIDTH - 12, bottom = TOP + pairs.length * pitch;
  const axis = axisAround("partial correlation", [0, ...pairs.flatMap(({ weights }) => weights.filter((weight) => weight !== null))], { format: brief });
  const x = (value) => rounded(left + ((value - axis.low) / (axis.high - axis.low)) * (right - left)), colourOf = (group) => KINDS[group] ?? ABSENT;
  const parts = axis.ticks.flatMap(([place, text]) => [
    svg("path", { d: `M${x(place)} ${TOP}V${bottom}`, stroke: place ? GRID : ABSENT }),
    label(x(place), bottom + 15, text),
  ]);
  const marks = pairs.map(({ labels, weights, p, q }, row) => {
    const y = TOP + (row + 1) * pitch - 11, known = weights.filter((weight) => weight !== null), differs = q <= mostQ;
    const dot = (weight, group) => (weight === null ? [] : svg("circle", { cx: x(weight), cy: y, r: 5, fill: colourOf(group), stroke: "#fff" }));
    const style = { fill: differs ? INK : SOFT, "font-size": 11 };
    parts.push(svg(
      "g",
      { class: "difference" },
      isNarrow ? label(2, y - 13, names[row], "start", style) : label(left - 14, y + 4, names[row], "end", style),
      svg("path", { d: `M${x(least(known))} ${y}H${x(most(known))}`, stroke: differs ? SOFT : ABSENT, ...(!differs && { "stroke-dasharray": DASHES.join(" ") }) }),
      ...weights.flatMap(dot),
      label(width - Q_WIDTH, y + 4, q ? `q = ${probability(q)}` : "q < 1e-300", "start", style),
    ));
    const facts = [...groups.map(([name], group) => [name, weights[group] === null ? "an end does not vary" : signed(weights[group])]), ["p", probability(p)], ["q", probability(q)]];
    return { box: { x: 2, y: TOP + row * pitch, width: width - 4, height: pitch }, describe: () => [labels.join(" – "), facts] };
  });
  parts.push(label((left + right) / 2, bottom + 32, axis.title, "middle", { fill: INK }));
  const legend = [[{ label: column }, ...groups.map(([name, samples], group) => ({ colour: colourOf(group), label: `${name} (${whole(samples)})` }))]];
  if (pairs.some(({ q }) => q > mostQ)) legend[0].push({ colour: ABSENT, stroke: 1, isDashed: true, label: `may be chance (q > ${mostQ})` });
  return { height: bottom + 36, parts, legend, marks: listedMarks(marks) };
}

function drawComparison(comparison) {
  const { column, tested, different, q, pairs } = comparison, card = find("#differences"), search = card.querySelector("input");
  card.querySelector("h3").append(column);

  function draw(width) {
    const wanted = searchable(search.value), matches = pairs.filter(({ names, labels }) => searchable([...names, ...labels].join("\n")).includes(wanted));
    const drawn = matches.slice(0, MOST_DIFFERENCES_DRAWN);
    caption(card, `${different ? whole(different) : "None"} of ${whole(tested)} edges ${different > 1 ? "differ" : "differs"} at q ≤ ${q}. `
      + `Drawn: ${whole(drawn.length)} with the least q${wanted ? " of those that match" : ""}. network.compare.tsv has all.`);
    return drawn.length ? drawDifferences(width, comparison, drawn) : { height: 1, parts: [], marks: listedMarks([]) };
  }

  const figure = new Figure(card, draw);
  search.oninput = () => figure.redraw();
}
