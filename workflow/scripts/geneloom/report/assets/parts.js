"use strict";
// What every figure uses. Text from the data only ever becomes a text node.

const INK = "#1c2733", SOFT = "#5a6877", GRID = "#e9edf1", ACCENT = "#1f6f8b", ABSENT = "#b9c1ca";
const FONT = "system-ui, Arial, sans-serif";
const KINDS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#6a51a3", "#a6a327", "#8c564b", "#333f4b"];
const YELLOW_TO_VIOLET = [[236, 200, 50], [134, 200, 82], [37, 163, 142], [44, 110, 158], [58, 42, 122]];
const LIGHT_TO_DARK = [[247, 250, 226], [184, 226, 186], [78, 182, 194], [36, 106, 172], [14, 32, 92]];

const find = (selector) => document.querySelector(selector);
const range = (count) => Array.from({ length: count }, (_, i) => i);
const sum = (values) => values.reduce((a, b) => a + b, 0);
const most = (values) => values.reduce((a, b) => Math.max(a, b), -Infinity);
const least = (values) => values.reduce((a, b) => Math.min(a, b), Infinity);
const whole = new Intl.NumberFormat("en").format;
const brief = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 }).format;
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 }).format;
const naturally = new Intl.Collator("en", { numeric: true }).compare;
const spaced = (name) => name.replaceAll("_", " ");
const clipped = (text, size) => (text.length > size ? `${text.slice(0, size - 1)}…` : text);

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node[name] = value;
    else node.setAttribute(name, value);
  }
  node.append(...children);
  return node;
}

const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);
const SVG = find("#blank").namespaceURI;
const svg = (tag, attributes = {}, ...children) => filled(document.createElementNS(SVG, tag), attributes, children);

// `facts` are pairs of a title and a value; those without a value are left out.
function factList(facts) {
  const known = facts.filter(([, value]) => value !== null && value !== "");
  return html("dl", {}, ...known.flatMap(([title, value]) => [html("dt", {}, title), html("dd", {}, value)]));
}

function showTip(event, title, facts) {
  const tip = find("#tip");
  tip.replaceChildren(html("b", {}, title), factList(facts));
  tip.hidden = false;
  tip.style.left = "0";
  const { offsetWidth: width, offsetHeight: height } = tip;
  const left = event.clientX + width + 30 < innerWidth ? event.clientX + 14 : event.clientX - width - 14;
  tip.style.left = `${Math.max(0, left)}px`;
  tip.style.top = `${Math.min(event.clientY + 14, innerHeight - height - 6)}px`;
}

function hideTip() {
  find("#tip").hidden = true;
}

// Attributes that give a node the tip that `describe` returns, as [title, facts].
const tipped = (describe) => ({ onpointermove: (event) => showTip(event, ...describe()), onpointerleave: hideTip });

function shade(stops, share) {
  const at = Math.min(Math.max(share, 0), 1) * (stops.length - 1), low = Math.min(Math.floor(at), stops.length - 2);
  return stops[low].map((value, channel) => Math.round(value + (stops[low + 1][channel] - value) * (at - low)));
}

const swatch = (colour, label) => html("span", {}, html("i", { style: `background: ${colour}` }), label);

function rampLegend(stops, low, high) {
  const style = `background: linear-gradient(to right, ${stops.map((stop) => `rgb(${stop})`)})`;
  return html("span", {}, low, html("i", { class: "ramp", style }), high);
}

// A colour for each of `values` (null where missing), and the legend's entries.
function colouring(values, numeric) {
  const known = values.filter((value) => value !== null);
  const missing = known.length < values.length ? [swatch(ABSENT, "no value")] : [];
  if (numeric) {
    const low = least(known), high = most(known);
    const scale = low > 0 && high > 50 * low ? Math.log : Number;
    const share = (value) => (scale(value) - scale(low)) / (scale(high) - scale(low) || 1);
    const colour = (value) => `rgb(${shade(YELLOW_TO_VIOLET, share(value))})`;
    return {
      colours: values.map((value) => (value === null ? ABSENT : colour(value))),
      legend: [rampLegend(YELLOW_TO_VIOLET, brief(low), brief(high) + (scale === Number ? "" : " (log scale)")), ...missing],
    };
  }
  const uses = new Map();
  for (const value of known) uses.set(value, (uses.get(value) ?? 0) + 1);
  const commonest = [...uses.keys()].sort((a, b) => uses.get(b) - uses.get(a)).slice(0, KINDS.length).sort(naturally);
  const others = uses.size - commonest.length;
  return {
    colours: values.map((value) => KINDS[commonest.indexOf(value)] ?? ABSENT),
    legend: [
      ...commonest.map((value, at) => swatch(KINDS[at], `${clipped(value, 32)} (${whole(uses.get(value))})`)),
      ...(others ? [swatch(ABSENT, `${whole(others)} other values`)] : missing),
    ],
  };
}

function offer(select, labels, onchange) {
  select.replaceChildren(...labels.map((label) => html("option", {}, label)));
  select.onchange = onchange;
}

function download(name, blob) {
  const link = html("a", { href: URL.createObjectURL(blob), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 10000);
}

// Clears a canvas to white at the screen's resolution, and gives a pen that works in CSS pixels.
function penOf(canvas) {
  const scale = devicePixelRatio, pen = canvas.getContext("2d");
  const width = Math.round(canvas.clientWidth * scale), height = Math.round(canvas.clientHeight * scale);
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  pen.setTransform(scale, 0, 0, scale, 0, 0);
  pen.globalAlpha = 1;
  pen.fillStyle = "#fff";
  pen.fillRect(0, 0, width / scale, height / scale);
  return pen;
}

// Calls `draw` now, and whenever `node` gets another width.
function atEachWidth(node, draw) {
  let width = node.clientWidth;
  draw();
  new ResizeObserver(() => {
    if (width !== node.clientWidth) requestAnimationFrame(draw);
    width = node.clientWidth;
  }).observe(node);
}
