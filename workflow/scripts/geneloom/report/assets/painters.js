// The network is painted on a canvas for the screen, where SVG would be too slow, and as SVG to save.

const DASHES = [4, 3];

class CanvasPainter {
  // Clears the canvas to white, at the screen's resolution.
  constructor(canvas) {
    const scale = devicePixelRatio, pen = canvas.getContext("2d");
    const width = Math.round(canvas.clientWidth * scale), height = Math.round(canvas.clientHeight * scale);
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    pen.setTransform(scale, 0, 0, scale, 0, 0);
    Object.assign(pen, { globalAlpha: 1, fillStyle: "#fff", font: `${LABEL_TEXT}px ${FONT}`, lineJoin: "round" });
    pen.fillRect(0, 0, width / scale, height / scale);
    Object.assign(this, { pen, thinnest: 1 / scale }); // such a line is the quickest to draw
  }

  layer(opacity) {
    this.pen.globalAlpha = opacity;
  }

  line(x1, y1, x2, y2, colour, width, isDashed) {
    const { pen } = this;
    pen.strokeStyle = colour;
    pen.lineWidth = width;
    if (isDashed) pen.setLineDash(DASHES);
    pen.beginPath();
    pen.moveTo(x1, y1);
    pen.lineTo(x2, y2);
    pen.stroke();
    if (isDashed) pen.setLineDash([]);
  }

  disc(x, y, radius, colour) {
    const { pen } = this;
    pen.fillStyle = colour;
    pen.beginPath();
    pen.arc(x, y, radius, 0, 2 * Math.PI);
    pen.fill();
    if (radius > 3 || colour === MISSING) Object.assign(pen, { strokeStyle: outlineOf(colour), lineWidth: 1 }).stroke();
  }

  text(x, y, text) {
    Object.assign(this.pen, { fillStyle: INK, strokeStyle: "#fff", lineWidth: 3 }).strokeText(text, x, y);
    this.pen.fillText(text, x, y);
  }
}

class SvgPainter {
  thinnest = 0.4;

  constructor(width, height) {
    this.drawing = svg("svg", { width, height, "font-size": LABEL_TEXT });
  }

  layer(opacity) {
    this.drawing.append((this.group = svg("g", { "fill-opacity": opacity, "stroke-opacity": opacity })));
  }

  line(x1, y1, x2, y2, stroke, width, isDashed) {
    const ends = { x1: rounded(x1), y1: rounded(y1), x2: rounded(x2), y2: rounded(y2) };
    this.group.append(svg("line", { ...ends, stroke, "stroke-width": rounded(width), ...(isDashed && { "stroke-dasharray": DASHES.join(" ") }) }));
  }

  disc(x, y, radius, fill) {
    const outline = { stroke: outlineOf(fill), "stroke-width": rounded(Math.min(1, radius / 4)) };
    this.group.append(svg("circle", { cx: rounded(x), cy: rounded(y), r: rounded(radius), fill, ...outline }));
  }

  // The halo is a text of its own, since drawing programs ignore paint-order.
  text(x, y, text) {
    const halo = { class: "halo", fill: "#fff", stroke: "#fff", "stroke-width": 3, "stroke-linejoin": "round" };
    this.group.append(label(x, y, text, "start", halo), label(x, y, text, "start", { fill: INK }));
  }
}
