// Colours for categories and for quantities.

// The first six are Okabe and Ito's, which the colour-blind can tell apart.
const KINDS = [
  "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#6a51a3", "#a6a327", "#8c564b", "#333f4b",
  "#f0e442", "#8fd9a8", "#b3123f", "#c5b0f0", "#1b5e20", "#ffb4a2", "#17d3d3", "#e331c8", "#1a237e", "#c9a877",
];
// Of a sample's parts, which are drawn beside the samples' own colours.
const PARTS = [
  "#2f6b6f", "#e3c16f", "#b5596b", "#9ccfc0", "#5d5a9e", "#ee9a6b", "#7a9a3c",
  "#c9b3e0", "#7a4a32", "#a9c8ee", "#8a2d63", "#d3e08f", "#24344d", "#f2c0c6",
];
const MISSING = "#ffffff"; // drawn hollow, and so apart from the grey of "others"
const YELLOW_TO_VIOLET = [[236, 200, 50], [134, 200, 82], [37, 163, 142], [44, 110, 158], [58, 42, 122]];
const LIGHT_TO_DARK = [[247, 250, 226], [184, 226, 186], [78, 182, 194], [36, 106, 172], [14, 32, 92]];

const outlineOf = (colour) => (colour === MISSING ? SOFT : "#fff");
// Years have no comma, and keep all their digits.
const plainly = (value) => (Number.isInteger(value) || Math.abs(value) >= 1000 ? String(rounded(value)) : brief(value));

function shade(stops, share) {
  const at = clamped(share, 0, 1) * (stops.length - 1), low = Math.min(Math.floor(at), stops.length - 2);
  return `rgb(${stops[low].map((value, channel) => Math.round(value + (stops[low + 1][channel] - value) * (at - low)))})`;
}

// A colour for each of `values` (null where missing), and the legend's line for some of them. With
// `mostKinds`, categories go by how common they are, so that the commonest get the clearest colours:
// first among the `leading` values, and then among all.
function colouring(title, values, isQuantity, mostKinds = null, leading = 0) {
  const isKnown = (value) => value !== null;
  const known = values.filter(isKnown);
  const { colourOf, entriesFor } = isQuantity ? quantities(known) : categories(known, mostKinds, usesOf(values.slice(0, leading)));

  function legendFor(places = range(values.length)) {
    const shown = places.map((at) => values[at]).filter(isKnown), lacking = places.length - shown.length;
    return [{ label: title }, ...(shown.length ? entriesFor(shown) : []), ...(lacking ? [{ colour: MISSING, label: `no value (${whole(lacking)})` }] : [])];
  }

  return { colours: values.map((value) => (isKnown(value) ? colourOf(value) : MISSING)), legendFor };
}

function quantities(known) {
  const low = least(known), high = most(known), scale = low > 0 && high > 50 * low ? Math.log : Number;
  return {
    colourOf: (value) => shade(YELLOW_TO_VIOLET, (scale(value) - scale(low)) / (scale(high) - scale(low) || 1)),
    entriesFor: () => [{ ramp: YELLOW_TO_VIOLET, low: plainly(low), label: plainly(high) + (scale === Number ? "" : " (log scale)") }],
  };
}

function usesOf(values) {
  const uses = new Map();
  for (const value of values) uses.set(value, (uses.get(value) ?? 0) + 1);
  return uses;
}

function categories(known, mostKinds, leadingUses) {
  const uses = usesOf(known), byUses = (a, b) => (leadingUses.get(b) ?? 0) - (leadingUses.get(a) ?? 0) || uses.get(b) - uses.get(a);
  const commonest = [...uses.keys()].sort(byUses).slice(0, mostKinds ?? KINDS.length);
  const colourOf = (value) => KINDS[commonest.indexOf(value)] ?? ABSENT;
  if (!mostKinds) commonest.sort(naturally);

  function entriesFor(shown) {
    const own = usesOf(shown), named = commonest.filter((value) => own.has(value)), others = own.size - named.length;
    return [
      ...named.map((value) => ({ colour: colourOf(value), label: `${value} (${whole(own.get(value))})` })),
      ...(others ? [{ colour: ABSENT, label: `${whole(others)} other${others > 1 ? "s" : ""}` }] : []),
    ];
  }

  return { colourOf, entriesFor };
}
