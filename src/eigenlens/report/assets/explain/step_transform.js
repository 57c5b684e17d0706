// Step 3: a matrix, and what it does to a house.
const step = element("transform");
const board = new Board(step, 80);
const WALLS = [[-0.8, 1], [-0.8, -0.1], [-1, -0.1], [0, -1], [0.4, -0.64], [0.4, -0.95], [0.65, -0.95], [0.65, -0.415], [1, -0.1], [0.8, -0.1], [0.8, 1]];
const DOOR = [[-0.6, 1], [-0.6, 0.3], [-0.25, 0.3], [-0.25, 1]];
const WINDOW = [[0.25, 0.3], [0.6, 0.3], [0.6, 0.65], [0.25, 0.65]];
const LOOKS = ["first", "second"];
let matrix;

const column = (at) => matrix.map((row) => row[at]);
const showMatrix = matrixEditor(step, (row, at, value) => {
  matrix[row][at] = value;
  show();
});
const handles = LOOKS.map((look, at) => {
  const attributes = { class: look, r: 5, "aria-label": `The ${look} column`, "aria-valuemin": -ENTRY_LIMIT, "aria-valuemax": ENTRY_LIMIT };
  return new Handle(board, attributes, (right, down) => moveColumn(at, plus(column(at), [right, down], ENTRY_STEP)));
});

function verdict(determinant) {
  if (matrix.flat().every((entry) => entry === 0)) return "Every point is sent to the origin.";
  if (Math.abs(determinant) < TINY) return "The whole plane is pressed onto one line, and no area is left.";
  const size = fixed(Math.abs(determinant));
  const area = size === "1.00" ? "keeps its area" : `has ${size} times its old area`;
  return determinant < 0 ? `The house is mirrored, and ${area}.` : `The house ${area}. The dashed outline is where it stood.`;
}

function show() {
  const moved = (point) => applied(matrix, point);
  const determinant = matrix[0][0] * matrix[1][1] - matrix[0][1] * matrix[1][0];
  board.draw(
    board.paper(),
    board.grid(8, "found faint", moved),
    board.outline(WALLS, "quiet thin dashed"),
    [WALLS, DOOR, WINDOW].map((part) => board.outline(part.map(moved), "found tinted")),
    LOOKS.map((look, at) => [
      board.arrow([0, 0], column(at), look),
      board.label(column(at), ["a, c", "b, d"][at], look, along(angleOf(column(at)), 30)),
    ]),
  );
  handles.forEach((handle, at) => handle.show(column(at), column(at)[at], fixedPoint(column(at))));
  showMatrix(matrix);
  report(step, { determinant: fixed(determinant), verdict: verdict(determinant) });
}

function moveColumn(at, tip) {
  tip.forEach((value, row) => (matrix[row][at] = clamp(snapped(value, ENTRY_STEP), -ENTRY_LIMIT, ENTRY_LIMIT)));
  show();
}

onDrag(board, (start) => {
  const at = nearest(board, start, [0, 1], column);
  return at === undefined ? undefined : (point) => moveColumn(at, point);
});
withExamples(step, (example) => {
  matrix = example;
  show();
});
