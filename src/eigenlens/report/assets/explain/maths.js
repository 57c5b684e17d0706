// Moments and eigenvectors in the plane. A point is [x, y], with y down; a matrix is [[a, b], [c, d]].
const TINY = 1e-9; // anything smaller is a zero that rounding has spoilt
const ROUND = 0.98; // the width over the length from which an axis is mere chance

const plus = ([x, y], [dx, dy], times = 1) => [x + times * dx, y + times * dy];
const minus = (point, other) => plus(point, other, -1);
const distance = (point, other) => Math.hypot(...minus(point, other));
const along = (degrees, length = 1) => [Math.cos, Math.sin].map((part) => length * part((degrees * Math.PI) / 180));
const angleOf = ([x, y]) => (Math.atan2(y, x) * 180) / Math.PI;
const applied = ([[a, b], [c, d]], [x, y]) => [a * x + b * y, c * x + d * y];
const range = (from, to, step = 1) => Array.from({ length: Math.floor((to - from) / step + TINY) + 1 }, (_, at) => from + at * step);
const snapped = (value, step) => Number((Math.round(value / step) * step).toFixed(6));

// Returns the weight, mean and covariance of pieces [x, y, weight, own variance of x, own variance of y].
// A bare point is a piece of weight 1 and no extent.
function momentsOf(pieces) {
  let [weight, sum, xx, xy, yy] = [0, [0, 0], 0, 0, 0];
  for (const [x, y, each = 1] of pieces) [weight, sum] = [weight + each, plus(sum, [x, y], each)];
  const mean = sum.map((total) => total / weight);
  for (const [x, y, each = 1, ownX = 0, ownY = 0] of pieces) {
    const [dx, dy] = minus([x, y], mean);
    xx += each * (dx * dx + ownX);
    xy += each * dx * dy;
    yy += each * (dy * dy + ownY);
  }
  return { weight, mean, covariance: [[xx / weight, xy / weight], [xy / weight, yy / weight]] };
}

// Returns the eigenvalues, larger first, and the eigenvectors' angles in [0, 180). `kind` says how many there are:
// "two", "one", "all" directions, or "none", when the eigenvalues are `values` ± `imaginary` i.
function eigenOf([[a, b], [c, d]]) {
  const [middle, square] = [(a + d) / 2, ((a - d) / 2) ** 2 + b * c];
  const reach = Math.sqrt(Math.abs(square));
  const axisFor = (value) => {
    const [one, other] = [[b, value - a], [value - d, c]]; // both lie along the eigenvector, but either may be zero
    return (angleOf(Math.hypot(...one) > Math.hypot(...other) ? one : other) + 360) % 180;
  };
  if (Math.hypot(a - d, b, c) < TINY) return { kind: "all", values: [middle, middle], axes: [] };
  if (b !== c && Math.abs(square) < TINY) return { kind: "one", values: [middle, middle], axes: [axisFor(middle)] };
  if (square < 0) return { kind: "none", values: [middle, middle], imaginary: reach, axes: [] };
  const values = [middle + reach, middle - reach];
  return { kind: "two", values, axes: values.map(axisFor) };
}

// Returns the filled ellipse that has this covariance.
function ellipseOf(covariance) {
  const { values, axes: [axis = 0] } = eigenOf(covariance);
  const [length, width] = values.map((value) => 4 * Math.sqrt(Math.max(value, 0)));
  return { length, width, axis, round: width >= ROUND * length };
}
