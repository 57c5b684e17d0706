// Step 1: marks on a line, with their mean and variance.
const step = element("line");
const board = new Board(step, 42, [30, 268]);
const [END, MARK_STEP, MOST_MARKS] = [10, 0.1, 20];
let marks = [];

const square = (from, to, look) => board.outline([[from, 0], [to, 0], [to, -Math.abs(to - from)], [from, -Math.abs(to - from)]], look);

function verdict(variance) {
  if (!marks.length) return "With no marks there is nothing to average. Add one.";
  if (marks.length === 1) return "A single mark is its own mean, and has no spread.";
  if (variance < TINY) return "All the marks lie on the mean, so the variance is zero.";
  const full = marks.length === MOST_MARKS ? ` The beam is full at ${MOST_MARKS}.` : "";
  return `The ${marks.length} blue squares add up to ${fixed(variance * marks.length)}. The orange one is their average.${full}`;
}

function drawSpread(mean, deviation) {
  const side = mean > END / 2 ? -deviation : deviation;
  return [
    marks.map(({ x }) => square(mean, x, "first tinted thin")),
    square(mean, mean + side, "found bold"),
    board.label([mean + side / 2, -deviation], "variance", "found", [0, -13]),
    board.outline([[mean, 0.08], [mean - 0.25, 0.95], [mean + 0.25, 0.95]], "found solid"),
    board.line([[mean - deviation, 1.15], [mean + deviation, 1.15]], "found"),
    [-deviation, deviation].map((end) => board.line([[mean + end, 1.03], [mean + end, 1.27]], "found")),
    board.label([mean, 1.65], "mean ± standard deviation", "found"),
  ];
}

function show() {
  const { mean: [mean], covariance: [[variance]] } = momentsOf(marks.map(({ x }) => [x, 0]));
  const deviation = Math.sqrt(variance);
  board.draw(
    range(0, END).map((x) => [board.line([[x, 0], [x, 0.15]], "quiet thin"), board.label([x, 0.55], x, "quiet")]),
    marks.length ? drawSpread(mean, deviation) : [],
    board.line([[0, 0], [END, 0]], "bold"),
  );
  for (const { x, handle } of marks) handle.show([x, 0], x, fixed(x, 1));
  report(step, { count: marks.length, mean: fixed(mean), variance: fixed(variance), deviation: fixed(deviation), verdict: verdict(variance) });
}

function move(mark, x) {
  mark.x = clamp(snapped(x, MARK_STEP), 0, END);
  show();
}

function add(x) {
  if (marks.length === MOST_MARKS) return undefined;
  const mark = {};
  const attributes = { class: "first", "aria-label": "Mark", "aria-valuemin": 0, "aria-valuemax": END };
  mark.handle = new Handle(board, attributes, (right, down) => move(mark, mark.x + (right - down) * MARK_STEP));
  mark.handle.circle.addEventListener("keydown", ({ key }) => {
    if (key !== "Delete" && key !== "Backspace") return;
    remove(mark);
    (marks.at(-1)?.handle.circle ?? step.querySelector("button")).focus();
  });
  marks.push(mark);
  move(mark, x);
  return mark;
}

function remove(mark) {
  mark?.handle.circle.remove();
  marks = marks.filter((other) => other !== mark);
  show();
}

// Returns the place on the line that is farthest from any mark and from the ends.
function widestGap() {
  const room = (x) => Math.min(x, END - x, ...marks.map((mark) => Math.abs(mark.x - x)));
  return range(0, END, MARK_STEP).reduce((best, x) => (room(x) > room(best) ? x : best));
}

onDrag(board, (point) => {
  if (Math.abs(point[1]) > reachOn(board)) return undefined;
  const mark = nearest(board, [point[0], 0], marks, ({ x }) => [x, 0]) ?? add(point[0]);
  return mark && (([x]) => move(mark, x));
});
onButton(step, "add", () => add(widestGap()));
onButton(step, "remove", () => remove(marks.at(-1)));
withExamples(step, (places) => {
  marks.forEach(remove);
  places.forEach(add);
});
