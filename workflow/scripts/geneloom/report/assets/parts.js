"use strict";
// What every figure uses. Text from the data only ever becomes a text node.

const INK = "#1c2733", SOFT = "#5a6877", GRID = "#e9edf1", ACCENT = "#1f6f8b", ABSENT = "#b9c1ca";
const FONT = "Arial, Helvetica, sans-serif";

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
const median = (sorted) => (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
const clamped = (value, low, high) => Math.min(Math.max(value, low), high);
const rounded = (value) => Math.round(value * 100) / 100;
const signed = (weight) => `${weight < 0 ? "−" : "+"}${Math.abs(weight).toFixed(3)}`;
const probability = (p) => (p >= 0.001 ? brief(p) : p ? p.toExponential(1) : "below 1e-300");

// A name without what people type in several ways: letter case, marks of rank such as g__, "_" for
// a space, and the separators of a lineage.
function searchable(text) {
  const unmarked = text.normalize("NFC").toLowerCase().replace(/(?<![\p{L}\d])[a-z]{1,2}__/gu, "");
  return unmarked.replace(/[_ ]+/g, " ").replace(/ ?[;|] ?/g, ";").trim();
}

const ruler = document.createElement("canvas").getContext("2d");

function widthOf(text, size = 12) {
  ruler.font = `${size}px ${FONT}`;
  return ruler.measureText(text).width;
}

// A text that is too wide loses its middle, since names mostly differ at their ends.
function fitted(text, width, size = 12) {
  if (widthOf(text, size) <= width) return text;
  const letters = [...text], cut = (kept) => `${letters.slice(0, kept >> 1).join("")}…${letters.slice(-((kept + 1) >> 1)).join("")}`;
  let kept = Math.max(2, Math.floor((letters.length * width) / widthOf(text, size)));
  while (kept > 2 && widthOf(cut(kept), size) > width) kept--;
  return cut(kept);
}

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

const label = (x, y, text, anchor = "middle", more = {}) =>
  svg("text", { x: rounded(x), y: rounded(y), "text-anchor": anchor, fill: SOFT, ...more }, text);

// `facts` are pairs of a title and a value; those without a value are left out.
function factList(facts) {
  const known = facts.filter(([, value]) => value !== null && value !== "");
  return html("dl", {}, ...known.flatMap(([title, value]) => [html("dt", {}, title), html("dd", {}, value)]));
}

// `event` is anything with a clientX and a clientY.
function showTip(event, title, facts) {
  const tip = find("#tip");
  tip.replaceChildren(html("b", {}, title), factList(facts));
  tip.hidden = false;
  tip.style.left = "0";
  const { offsetWidth: width, offsetHeight: height } = tip;
  const left = event.clientX + width + 30 < innerWidth ? event.clientX + 14 : event.clientX - width - 14;
  tip.style.left = `${Math.max(0, left)}px`;
  tip.style.top = `${event.clientY + height + 20 < innerHeight ? event.clientY + 14 : Math.max(0, event.clientY - height - 14)}px`;
}

function hideTip() {
  find("#tip").hidden = true;
}

// A finger leaves as soon as it is lifted, and its tip should stay.
const isMouse = (event) => event.pointerType === "mouse";

// Attributes that give a node the tip that `describe` returns, as [title, facts].
function tipped(describe) {
  const show = (event) => showTip(event, ...describe());
  return { onpointermove: show, onclick: show, onpointerleave: (event) => { if (isMouse(event)) hideTip(); } };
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

// Calls `draw` now, and whenever `node` gets another width.
function atEachWidth(node, draw) {
  let width = node.clientWidth;
  draw();
  new ResizeObserver(() => {
    if (width !== node.clientWidth) requestAnimationFrame(draw);
    width = node.clientWidth;
  }).observe(node);
}
