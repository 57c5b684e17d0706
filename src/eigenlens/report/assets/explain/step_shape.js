// Step 5: a painted shape or a picture, with its centre, ellipse and axis.
const step = element("shape");
const board = new Board(step, 1);
const [photo, paint, chooser] = [".photo", ".mask", "[type=file]"].map((selector) => step.querySelector(selector));
const BRUSH = 30; // its width, in the board's units
const TOLERANCE = 40; // levels of 255 that a pick takes for one colour, before it is dragged wider
let sheet, picture;

function verdict(weight, { length, width, axis, round }) {
  if (!weight) return "There is no shape to measure. Paint one, or drop in a picture.";
  if (round) return "The two eigenvalues are all but equal. The shape spreads alike in every direction, so it has no axis.";
  return `The ellipse is ${fixed(length / width)} times as long as it is wide, and lies ${fixedAxis(axis)} clockwise from level.`;
}

function drawEllipse(centre, ellipse) {
  const { length, width, axis, round } = ellipse;
  const across = (angle, size, look) => [angle, angle + 180].map((turn) => board.arrow(centre, plus(centre, along(turn, size / 2)), look));
  const arc = range(0, axis, axis / 30 || 1).map((turn) => plus(centre, along(turn, width / 4)));
  const axes = [
    board.line([centre, plus(centre, [width / 2.5, 0])], "thin dashed"),
    board.line(arc, "thin"),
    across(axis + 90, width, "second"),
    across(axis, length, "found"),
  ];
  return [board.ellipse(centre, ellipse, "found"), round ? [] : axes, board.dot(centre, "found", 6)];
}

function show() {
  const { weight, mean, covariance } = sheet.moments();
  const ellipse = ellipseOf(covariance);
  sheet.showOn(paint, colour("accent"));
  board.draw(weight ? drawEllipse(mean, ellipse) : []);
  report(step, {
    ...covarianceWords(covariance, 1),
    area: weight.toLocaleString("en"),
    centre: fixedPoint(mean, 1),
    size: weight ? `${fixed(ellipse.length, 1)} × ${fixed(ellipse.width, 1)}` : "–",
    axis: weight && !ellipse.round ? fixedAxis(ellipse.axis) : "–",
    verdict: verdict(weight, ellipse),
  });
}

// Fits a sheet into the middle of the board, over the picture that it came from.
function use(fresh = new Sheet(BOARD_WIDTH, BOARD_HEIGHT), pixels = undefined) {
  [sheet, picture] = [fresh, pixels];
  const [width, height] = [sheet.width * sheet.span, sheet.height * sheet.span];
  board.unit = Math.min(BOARD_WIDTH / width, BOARD_HEIGHT / height);
  board.origin = plus([BOARD_WIDTH / 2, BOARD_HEIGHT / 2], [width - 1, height - 1], -board.unit / 2);
  Object.assign(photo, { width: sheet.width, height: sheet.height });
  if (picture) photo.getContext("2d").putImageData(picture, 0, 0);
  show();
}

function brush(last, inside) {
  const strokeTo = (point) => {
    const look = { lineWidth: BRUSH / board.unit, lineCap: "round", lineJoin: "round" };
    sheet.stamp((pen) => Object.assign(pen, look).stroke(new Path2D(`M${last}L${point}h0.01`)), inside);
    last = point;
    show();
  };
  strokeTo(last);
  return strokeTo;
}

function lasso(start) {
  const [before, outline] = [sheet.mask.slice(), [start]];
  return (point) => {
    outline.push(point);
    sheet.mask = before.slice();
    sheet.stamp((pen) => pen.fill(new Path2D(`M${outline.join("L")}`)), 1);
    show();
  };
}

function pick(start) {
  const pixels = picture ?? sheet.pixels();
  const widen = (point) => {
    sheet.mask = patchAt(pixels, sheet.pixelAt(start), TOLERANCE + (distance(point, start) * board.unit) / 2);
    show();
  };
  widen(start);
  return widen;
}

const tools = { Paint: (point) => brush(point, 1), Erase: (point) => brush(point, 0), Lasso: lasso, Pick: pick };

async function open(file) {
  if (!file) return;
  try {
    const { pixels, span } = await readPicture(file);
    use(new Sheet(pixels.width, pixels.height, span, shapeIn(pixels)), pixels);
    if (!sheet.mask.includes(1)) report(step, { verdict: `Nothing in ${file.name} stands out from its ground.` });
  } catch (error) {
    if (!(error instanceof DOMException)) throw error;
    report(step, { verdict: `${file.name} is not a picture that this browser can read. Try a PNG or a JPEG.` });
  }
  step.querySelector(".lab").scrollIntoView({ block: "nearest" });
}

// A file may be dropped anywhere, since a browser would otherwise leave the page to show it.
for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    event.preventDefault();
    document.body.classList.toggle("dropping", type === "dragover");
    if (type === "drop") open(event.dataTransfer.files[0]);
  });
}
chooser.addEventListener("change", () => {
  open(chooser.files[0]);
  chooser.value = ""; // so that the same file can be opened again
});
onPen(board, (point) => tools[toolOf(step)](point));
onButton(step, "clear", use);
onButton(step, "open", () => chooser.click());
onButton(step, "swap", () => {
  sheet.mask = sheet.mask.map((inside) => 1 - inside);
  show();
});
withExamples(step, (path) => {
  const fresh = new Sheet(BOARD_WIDTH, BOARD_HEIGHT);
  fresh.stamp((pen) => pen.fill(new Path2D(path)), 1);
  use(fresh);
});
withTheme(show);
