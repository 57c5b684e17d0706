// Step 2: a cloud of points, with its covariance.
const step = element("cloud");
const board = new Board(step, 40);
const MOST_POINTS = 1000;
const SPACING = 0.15; // between the points that a drag scatters
const SCATTER = 0.55; // the farthest that they fall from the pen
const UNRELATED = 0.1; // the correlation below which no lean can be seen
const THIN = 1e-4; // a length or width that is only rounding, which the square root magnifies
let points = [];

function verdict({ length, width }, correlation) {
  if (!points.length) return "With no points there is nothing to average. Draw some.";
  if (length < THIN) return "A single place has a mean but no spread. Add a point somewhere else.";
  if (points.length === MOST_POINTS) return `The board is full at ${MOST_POINTS} points. Erase some to draw more.`;
  if (width < THIN) return "The points lie on one line, so the ellipse has no width.";
  if (Math.abs(correlation) < UNRELATED) return "Blue and green about cancel. The cloud has no lean, though it may well have a pattern.";
  return correlation > 0 ? "Blue outweighs green: points further right tend to lie further down."
    : "Green outweighs blue: points further right tend to lie further up.";
}

function drawCloud(mean, ellipse) {
  const lookOf = ([dx, dy]) => (Math.abs(dx * dy) < TINY ? "quiet" : dx * dy > 0 ? "first" : "second");
  return [
    [[20, 0], [0, 20]].map((far) => board.line([minus(mean, far), plus(mean, far)], "found thin dashed")),
    points.map((point) => board.dot(point, `point ${lookOf(minus(point, mean))}`)),
    board.ellipse(mean, ellipse, "found"),
    board.dot(mean, "found", 6),
  ];
}

function show() {
  const { mean, covariance } = momentsOf(points);
  const [[xx, xy], [, yy]] = covariance;
  const [ellipse, correlation] = [ellipseOf(covariance), Math.min(xx, yy) > TINY ? xy / Math.sqrt(xx * yy) : NaN];
  board.draw(board.paper(), points.length ? drawCloud(mean, ellipse) : []);
  report(step, {
    ...covarianceWords(covariance),
    count: points.length,
    mean: fixedPoint(mean),
    correlation: fixed(correlation),
    verdict: verdict(ellipse, correlation),
  });
  shared.covariance = covariance;
}

function use(changed) {
  points = changed.slice(0, MOST_POINTS);
  show();
}

const tools = {
  Draw(last) {
    const scattered = (point) => board.pointAt(keptOnBoard(board.place(plus(point, along(360 * Math.random(), SCATTER * Math.random())))));
    use([...points, last]);
    return (point) => {
      if (distance(point, last) < SPACING) return;
      use([...points, scattered(point)]);
      last = point;
    };
  },
  Move(start) {
    const held = points.indexOf(nearest(board, start, points));
    return held < 0 ? undefined : (point) => use(points.map((other, at) => (at === held ? point : other)));
  },
  Erase(start) {
    const erase = (point) => use(points.filter((other) => distance(other, point) > SCATTER));
    erase(start);
    return erase;
  },
};

onPen(board, (point) => tools[toolOf(step)](point));
onButton(step, "clear", () => use([]));
withExamples(step, use);
