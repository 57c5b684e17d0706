// Working a board by mouse, finger and keys. A `press` is given the point pressed. To take up the drag, it returns a
// function that is given each point after.
const REACH = 24; // screen pixels by which a finger may miss
const PEN_STEP = 10; // of the board's units, for an arrow key

const reachOn = (board) => (REACH * BOARD_WIDTH) / board.svg.getBoundingClientRect().width / board.unit;
const keptOnBoard = ([x, y]) => [clamp(x, 0, BOARD_WIDTH), clamp(y, 0, BOARD_HEIGHT)];

// Returns the item that lies nearest to `point`, if it is within a finger's reach.
function nearest(board, point, items, whereIs = (item) => item) {
  const away = (item) => distance(whereIs(item), point);
  return items.filter((item) => away(item) < reachOn(board)).sort((one, other) => away(one) - away(other))[0];
}

function onDrag(board, press) {
  const { svg } = board;
  let drag;
  const pointOf = ({ clientX, clientY }) => {
    const { left, top, width } = svg.getBoundingClientRect();
    return board.pointAt(keptOnBoard([clientX - left, clientY - top].map((part) => (part * BOARD_WIDTH) / width)));
  };
  svg.addEventListener("pointerdown", (event) => {
    if (!event.isPrimary || event.button) return;
    drag = press(pointOf(event));
    if (drag) svg.setPointerCapture(event.pointerId);
  });
  svg.addEventListener("pointermove", (event) => event.isPrimary && drag?.(pointOf(event)));
  svg.addEventListener("lostpointercapture", ({ isPrimary }) => isPrimary && (drag = undefined));
  // A finger that has hold of nothing scrolls the page.
  svg.addEventListener("touchstart", (event) => drag && event.preventDefault(), { passive: false });
}

// As `onDrag`, and with a pen that the keys move, lower and lift.
function onPen(board, press) {
  const pen = board.addCircle({ class: "pen", r: 7, cx: BOARD_WIDTH / 2, cy: BOARD_HEIGHT / 2 });
  const place = () => [pen.cx.baseVal.value, pen.cy.baseVal.value];
  let drag;
  const hold = (held) => pen.classList.toggle("down", Boolean((drag = held)));
  onDrag(board, press);
  onArrows(board.svg, (right, down) => {
    [pen.cx.baseVal.value, pen.cy.baseVal.value] = keptOnBoard(plus(place(), [right, down], PEN_STEP));
    drag?.(board.pointAt(place()));
  });
  board.svg.addEventListener("keydown", (event) => {
    if (event.key !== " " && event.key !== "Enter") return;
    event.preventDefault();
    if (!event.repeat) hold(drag ? undefined : press(board.pointAt(place())));
  });
  board.svg.addEventListener("blur", () => hold(undefined));
}

// A knob that Tab stops at. `nudge` is given each arrow key's step.
class Handle {
  constructor(board, attributes, nudge) {
    this.board = board;
    this.circle = board.addCircle({ r: 7, tabindex: 0, role: "slider", ...attributes, class: `handle ${attributes.class}` });
    onArrows(this.circle, nudge);
  }

  // `value` and `words` are what a screen reader says.
  show(point, value, words) {
    [this.circle.cx.baseVal.value, this.circle.cy.baseVal.value] = this.board.place(point);
    Object.assign(this.circle, { ariaValueNow: value, ariaValueText: words });
  }
}
