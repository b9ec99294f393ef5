// A figure: SVG that is drawn again at each width, read by mouse, finger or keys, and saved.
//
// Its `draw(width, isForPaper)` gives {height, parts, legend, marks}. The marks are a grid of `columns`
// by `rows`, with `box(column, row)`, `describe(column, row)`, `at(x, y)` for a [column, row], and
// maybe `choose(column)` for a click or Enter.

const SAVED_MILLIMETRES = 180; // a journal's full width
const SAVED_WIDTH = 720; // so that the smallest text, of 11 units, is about 8 points
const SAVED_DPI = 300;
// The chunk of a PNG file that says 11,811 pixels a metre, which is 300 dpi, and where it belongs.
const PNG_RESOLUTION = [0, 0, 0, 9, 112, 72, 89, 115, 0, 0, 46, 35, 0, 0, 46, 35, 1, 120, 165, 63, 118];
const PNG_HEADER_BYTES = 33;
const REACH = 20; // pixels from a mark, for a finger
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

function pictureOf(title, width, { height, parts, legend = [] }) {
  const { drawing, bottom } = legendOf(legend, width, height);
  const attributes = { viewBox: `0 0 ${width} ${Math.ceil(bottom)}`, role: "img", "aria-label": title, "font-size": 12, "font-family": FONT };
  return svg("svg", attributes, ...parts, drawing);
}

function nearest(candidates, gapOf, within) {
  let best = null;
  for (const candidate of candidates) {
    const gap = gapOf(candidate);
    if (gap < within) [best, within] = [candidate, gap];
  }
  return best;
}

// From a list of {box, describe, choose}.
function listedMarks(list) {
  const beyond = (at, start, size) => Math.max(start - at, 0, at - start - size);
  // Of marks that overlap, the one whose middle is nearest.
  const gap = ({ box }, x, y) => Math.hypot(beyond(x, box.x, box.width), beyond(y, box.y, box.height))
    + Math.hypot(box.x + box.width / 2 - x, box.y + box.height / 2 - y) / 1000;
  return {
    columns: list.length,
    rows: 1,
    box: (column) => list[column].box,
    describe: (column) => list[column].describe(),
    choose: (column) => list[column].choose?.(),
    at(x, y) {
      const column = nearest(range(list.length), (at) => gap(list[at], x, y), REACH);
      return column === null ? null : [column, 0];
    },
  };
}

class Figure {
  constructor(node, draw) {
    const plot = node.querySelector(".plot"), title = node.querySelector("h3").textContent;
    Object.assign(this, { draw, plot, title, ring: html("div", { class: "ring", hidden: "" }) });
    filled(plot, { tabindex: 0, role: "application", "aria-label": `${title}. Arrow keys step through it.` }, []);
    plot.onpointermove = (event) => {
      const { left, top } = plot.getBoundingClientRect();
      this.point(this.marks.at(event.clientX - left, event.clientY - top), event);
    };
    plot.onclick = (event) => {
      plot.onpointermove(event);
      this.choose();
    };
    plot.onpointerleave = (event) => { if (isMouse(event)) this.point(null); };
    plot.onblur = () => { this.ring.hidden = true; if (this.hasTip) hideTip(); };
    plot.onkeydown = (event) => (event.key === "Enter" ? this.choose() : this.step(event));
    offerSaving(node, draw);
    atEachWidth(plot, () => this.redraw());
    offerPrinting(plot, title, draw, plot.closest(".pair") ? SAVED_WIDTH / 2 : SAVED_WIDTH);
  }

  choose() {
    if (this.mark) this.marks.choose?.(this.mark[0]);
  }

  redraw() {
    if (!this.plot.clientWidth) return;
    const drawn = this.draw(this.plot.clientWidth);
    Object.assign(this, { marks: drawn.marks, mark: null });
    this.ring.hidden = true;
    this.plot.replaceChildren(pictureOf(this.title, this.plot.clientWidth, drawn), this.ring);
  }

  // Without an `event`, the tip goes beside the mark.
  point(mark, event) {
    Object.assign(this, { mark, hasTip: mark && !event });
    this.ring.hidden = !mark;
    if (!mark) return hideTip();
    const { x, y, width, height } = this.marks.box(...mark);
    Object.assign(this.ring.style, { left: `${x}px`, top: `${y}px`, width: `${width}px`, height: `${height}px` });
    if (!event) this.ring.scrollIntoView({ block: "nearest" });
    const { right, bottom } = this.ring.getBoundingClientRect();
    showTip(event ?? { clientX: right, clientY: bottom }, ...this.marks.describe(...mark));
  }

  step(event) {
    const { columns, rows } = this.marks, [column, row] = this.mark ?? [];
    const move = ARROWS[event.key] ?? { Home: [-columns, 0], End: [columns, 0] }[event.key];
    if (!move || !columns || event.altKey || event.metaKey) return;
    event.preventDefault();
    const [right, down] = rows > 1 ? move : [move[0] + move[1], 0];
    if (!this.mark) return this.point([event.key === "End" ? columns - 1 : 0, 0]);
    this.point([clamped(column + right, 0, columns - 1), clamped(row + down, 0, rows - 1)]);
  }
}

// A page is printed before any script learns of its width, so a copy of fixed proportions takes the
// place of `node`.
function offerPrinting(node, title, draw, width) {
  const copy = html("div", { class: "printed" });
  node.after(copy);
  addEventListener("beforeprint", () => copy.replaceChildren(node.closest("[hidden]") ? "" : pictureOf(title, width, draw(width, true))));
  addEventListener("afterprint", () => copy.replaceChildren());
}

// A saved figure has the same size whatever the window.
function offerSaving(node, draw) {
  const name = node.dataset.file ?? node.id, heading = node.querySelector("h3");

  function file() {
    const picture = pictureOf(heading.textContent, SAVED_WIDTH, draw(SAVED_WIDTH, true)), { width, height } = picture.viewBox.baseVal;
    picture.prepend(svg("rect", { width, height, fill: "#fff" }));
    filled(picture, { width: `${SAVED_MILLIMETRES}mm`, height: `${rounded((SAVED_MILLIMETRES * height) / width)}mm` }, []);
    // XML can hold neither control characters nor half of a surrogate pair, and a name may.
    const text = new XMLSerializer().serializeToString(picture).replace(/[\p{Cc}\p{Cs}\uFFFE\uFFFF]/gu, "\uFFFD");
    return { text, aspect: height / width };
  }

  async function savePng() {
    const { text, aspect } = file(), width = Math.round((SAVED_MILLIMETRES / 25.4) * SAVED_DPI);
    const image = html("img", { src: `data:image/svg+xml,${encodeURIComponent(text)}` });
    const canvas = html("canvas", { width, height: Math.floor(width * aspect) });
    await image.decode();
    canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
    canvas.toBlob((png) => {
      const pieces = [png.slice(0, PNG_HEADER_BYTES), new Uint8Array(PNG_RESOLUTION), png.slice(PNG_HEADER_BYTES)];
      download(`${name}.png`, new Blob(pieces, { type: "image/png" }));
    });
  }

  const saveSvg = () => download(`${name}.svg`, new Blob([file().text], { type: "image/svg+xml" }));
  const button = (kind, onclick) => html("button", { onclick, "aria-label": `Save as ${kind}: ${heading.textContent}` }, kind);
  heading.after(html("span", { class: "save" }, button("SVG", saveSvg), button("PNG", savePng)));
}
