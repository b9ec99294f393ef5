// Names beside points, so placed that none covers another name or a named point.

const LABEL_TEXT = 11, LABEL_HEIGHT = 12;
const LABEL_REACHES = [0, 5, 14, 26, 42, 60, 80, 105, 135]; // beyond its point; from the second on, a line leads to it
const LABEL_SIDES = [[1, 0], [0, -1], [0, 1], [-1, 0], [0.7, -0.7], [0.7, 0.7], [-0.7, -0.7], [-0.7, 0.7]];

class LabelPlacer {
  // `area` is {left, top, right, bottom}, and `points` are the {x, y, radius} to keep clear.
  constructor(area, points, reaches = LABEL_REACHES) {
    const taken = points.map(({ x, y, radius }) => ({ x: x - radius, y, width: 2 * radius, height: 2 * radius }));
    Object.assign(this, { area, reaches, taken });
  }

  isFree({ x, y, width, height }) {
    const { left, top, right, bottom } = this.area;
    if (x < left || x + width > right || y - height / 2 < top || y + height / 2 > bottom) return false;
    return !this.taken.some((box) => Math.abs(box.y - y) < (box.height + height) / 2 && x < box.x + box.width + 2 && box.x < x + width + 2);
  }

  // Where the text starts, and the ends of its `leader` line if it has one. Null if it has no room.
  place(point, text) {
    const width = widthOf(text, LABEL_TEXT), height = LABEL_HEIGHT;
    for (const reach of this.reaches) {
      for (const [right, down] of LABEL_SIDES.filter((side) => reach || !side[1])) { // only a name beside its point needs no line
        const along = (distance) => [point.x + right * distance, point.y + down * distance];
        const [x, y] = along(point.radius + 3 + reach);
        const box = { x: x + (width * (Math.sign(right) - 1)) / 2, y: y + (height * Math.sign(down)) / 2, width, height };
        if (!right) box.x = clamped(box.x, this.area.left, this.area.right - width - 1);
        if (!this.isFree(box)) continue;
        this.taken.push(box);
        return { x: box.x, y: box.y + 4, leader: reach ? [...along(point.radius), x, y] : null };
      }
    }
    return null;
  }
}

// Whether it had room.
function writeLabel(painter, placer, point, text) {
  const place = placer.place(point, text);
  if (place?.leader) painter.line(...place.leader, SOFT, 0.6);
  if (place) painter.text(place.x, place.y, text);
  return Boolean(place);
}
