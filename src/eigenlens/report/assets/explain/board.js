// A step's drawing. Its methods take the step's own coordinates, and most return SVG for `draw`.
const [BOARD_WIDTH, BOARD_HEIGHT] = [480, 360];

class Board {
  // One step of the coordinates is `unit` long on the board, and they start at `origin`.
  constructor(step, unit, origin = [BOARD_WIDTH / 2, BOARD_HEIGHT / 2]) {
    Object.assign(this, { svg: step.querySelector("svg"), unit, origin });
  }

  place(point) {
    return plus(this.origin, point, this.unit);
  }

  pointAt(place) {
    return minus(place, this.origin).map((part) => part / this.unit);
  }

  draw(...parts) {
    this.svg.querySelector(".scene").innerHTML = parts.flat(Infinity).join("");
  }

  // Adds a circle that outlasts the drawings.
  addCircle(attributes) {
    const circle = this.svg.appendChild(document.createElementNS(this.svg.namespaceURI, "circle"));
    for (const [name, value] of Object.entries(attributes)) circle.setAttribute(name, value);
    return circle;
  }

  line(points, look) {
    return `<polyline class="${look}" points="${points.map((point) => this.place(point)).join(" ")}"/>`;
  }

  outline(points, look) {
    return this.line([...points, points[0]], look);
  }

  dot(point, look, radius = 4.5) {
    const [x, y] = this.place(point);
    return `<circle class="dot ${look}" cx="${x}" cy="${y}" r="${radius}"/>`;
  }

  // The words are moved by `shift`, in the board's units, and kept on the board.
  label(point, words, look, shift = [0, 0]) {
    const [x, y] = plus(this.place(point), shift);
    const margin = 4 + 5 * String(words).length;
    return `<text class="${look}" x="${clamp(x, margin, BOARD_WIDTH - margin)}" y="${clamp(y, 10, BOARD_HEIGHT - 10)}">${words}</text>`;
  }

  arrow(from, to, look) {
    const [angle, size] = [angleOf(minus(to, from)), Math.min(10 / this.unit, distance(from, to))];
    const head = [to, ...[-22, 22].map((flare) => minus(to, along(angle + flare, size)))];
    return this.line([from, minus(to, along(angle, size / 2))], `bold ${look}`) + this.outline(head, `solid ${look}`);
  }

  ellipse(centre, { length, width, axis }, look) {
    const rim = (turn) => plus(plus(centre, along(axis, length / 2), along(turn)[0]), along(axis + 90, width / 2), along(turn)[1]);
    return this.outline(range(0, 357, 3).map(rim), look);
  }

  // Lines at the whole numbers up to `reach`, each point of them passed through `move`.
  grid(reach, look = "grid", move = (point) => point) {
    return range(-reach, reach).flatMap((at) => [[[at, -reach], [at, reach]], [[-reach, at], [reach, at]]])
      .map((ends) => this.line(ends.map(move), look));
  }

  // Graph paper, with the axes through zero named and numbered.
  paper() {
    const [right, bottom] = this.pointAt([BOARD_WIDTH, BOARD_HEIGHT]);
    const numbers = (end) => range(-Math.ceil(end - 1), end - 0.6).filter(Boolean);
    return [
      this.grid(Math.ceil(right)),
      [[right, 0], [0, bottom]].map((end) => this.line([minus([0, 0], end), end], "quiet faint")),
      numbers(right).map((x) => this.label([x, bottom], fixed(x, 0), "quiet")),
      numbers(bottom).map((y) => this.label([-right, y], fixed(y, 0), "quiet")),
      this.label([right, 0], "x →", "quiet", [0, -10]),
      this.label([0, bottom], "y ↓", "quiet", [18, -28]),
    ];
  }
}
