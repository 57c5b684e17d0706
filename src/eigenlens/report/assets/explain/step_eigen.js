// Step 4: a matrix's eigenvectors, and an arrow to look for them with.
const step = element("eigen");
const board = new Board(step, 80);
const symmetric = step.querySelector("[name=symmetric]");
const ORIGIN = [0, 0];
const PULL = 3; // degrees within which a dragged arrow settles on an eigenvector
const KEY_TURN = 5; // degrees
let matrix, eigen;
let heading = 250;

const turnBetween = (from, to) => ((((to - from) % 360) + 540) % 360) - 180;
const showMatrix = matrixEditor(step, edit);
const handle = new Handle(board, { class: "probe", r: 5, "aria-label": "The arrow v", "aria-valuemin": 0, "aria-valuemax": 360 }, (right, down) => {
  const turn = (right - down) * KEY_TURN;
  aim(heading + turn / 2, KEY_TURN / 2 - 1e-6, heading + turn);
});

function verdict() {
  if (eigen.kind === "none") return "The eigenvalues are complex. Every direction is turned, so there is no eigenvector to draw.";
  if (eigen.kind === "all") return "All directions are stretched alike, so every one of them is an eigenvector.";
  if (eigen.kind === "one") return "The two eigenvalues have met, and only one direction is left that is not turned.";
  const apart = Math.abs(eigen.axes[0] - eigen.axes[1]);
  const lie = matrix[0][1] === matrix[1][0] ? "The matrix is symmetric, so its eigenvectors stand at right angles."
    : `The two eigenvectors are ${fixed(Math.min(apart, 180 - apart), 1)}° apart.`;
  if (eigen.values.some((value) => Math.abs(value) < TINY)) return `${lie} One is squashed to nothing.`;
  return eigen.values[1] < 0 ? `${lie} A negative eigenvalue sends its direction backwards.` : lie;
}

function drawEigenvectors() {
  const [one, other] = eigen.axes.map((axis) => along(axis, 0.2));
  const square = eigen.kind === "two" && matrix[0][1] === matrix[1][0];
  return [
    square ? board.line([one, plus(one, other), other], "thin") : [],
    eigen.axes.map((axis, at) => {
      const [look, tip] = [["first", "second"][at], along(axis, eigen.values[at])];
      return [
        board.line([along(axis, -4), along(axis, 4)], `eigenvector thin ${look}`),
        board.arrow(ORIGIN, tip, look),
        board.label(tip, ["λ₁", "λ₂"][at], look, along(angleOf(tip) - 40, 22)),
      ];
    }),
  ];
}

function show() {
  eigen = eigenOf(matrix);
  const [moved, circle] = [(point) => applied(matrix, point), range(0, 357, 3).map((turn) => along(turn))];
  const [v, image] = [along(heading), moved(along(heading))];
  board.draw(
    board.paper(),
    board.outline(circle, "quiet thin dashed"),
    board.outline(circle.map(moved), "quiet thin"),
    range(0, 350, 10).map((turn) => [board.line([along(turn), moved(along(turn))], "quiet faint"), board.dot(moved(along(turn)), "quiet", 2.5)]),
    drawEigenvectors(),
    board.arrow(ORIGIN, image, "found"),
    board.line([ORIGIN, v], "bold"),
    board.label(image, "Av", "found", along(angleOf(image) + 50, 20)),
    board.label(v, "v", "", along(heading - 60, 22)),
  );
  handle.show(v, heading, `${fixed(heading, 1)}°`);
  showMatrix(matrix);
  const [first, second] = eigen.values.map((value, at) => fixed(value) + (eigen.imaginary ? ` ${"+−"[at]} ${fixed(eigen.imaginary)}i` : ""));
  report(step, {
    first,
    second,
    directions: eigen.axes.map(fixedAxis).join(" and ") || { all: "every angle", none: "no angle" }[eigen.kind],
    turn: Math.hypot(...image) < TINY ? "–" : `${fixed(Math.abs(turnBetween(heading, angleOf(image))), 1)}°`,
    verdict: verdict(),
  });
}

// Points v along an eigenvector that lies within `reach` of `near`, or else at `otherwise`.
function aim(near, reach, otherwise = near) {
  const found = eigen.axes.flatMap((axis) => [axis, axis + 180]).find((axis) => Math.abs(turnBetween(near, axis)) < reach);
  heading = ((found ?? otherwise) + 360) % 360;
  show();
}

function edit(row, column, value) {
  matrix[row][column] = value;
  if (symmetric.checked) matrix[column][row] = value;
  show();
}

function use(example) {
  matrix = example;
  symmetric.checked &&= matrix[0][1] === matrix[1][0];
  show();
}

function borrowCovariance() {
  const { covariance } = shared;
  const [largest] = eigenOf(covariance).values;
  if (largest > TINY) use(covariance.map((row) => row.map((entry) => snapped((ENTRY_LIMIT * entry) / largest, 0.001))));
  else report(step, { verdict: "The cloud in step 2 has no spread yet. Draw a few points there first." });
}

onDrag(board, (start) => {
  if (Math.abs(Math.hypot(...start) - 1) > reachOn(board)) return undefined;
  aim(angleOf(start), PULL);
  return (point) => aim(angleOf(point), PULL);
});
symmetric.addEventListener("change", () => edit(0, 1, matrix[0][1]));
onButton(step, "borrow", borrowCovariance);
withExamples(step, use);
