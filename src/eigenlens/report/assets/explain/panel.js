// The numbers and controls beside a board.
const ENTRY_LIMIT = 2; // of a matrix, so that its columns stay on the board
const ENTRY_STEP = 0.05;

function fixed(value, digits = 2) {
  if (!Number.isFinite(value)) return "–";
  return (Number(value.toFixed(digits)) < 0 ? "−" : "") + Math.abs(value).toFixed(digits);
}

const fixedPoint = (point, digits) => (point.every(Number.isFinite) ? point.map((part) => fixed(part, digits)).join(", ") : "–");
const fixedAxis = (degrees) => `${fixed(snapped(degrees, 0.1) % 180, 1)}°`;
const covarianceWords = ([[xx, xy], [, yy]], digits) => ({ xx: fixed(xx, digits), xy: fixed(xy, digits), yy: fixed(yy, digits) });

function report(step, words) {
  for (const field of step.querySelectorAll("[data-shows]")) {
    const text = String(words[field.dataset.shows] ?? field.textContent);
    if (text !== field.textContent) field.textContent = text; // or a screen reader would say it again
  }
}

const toolOf = (step) => step.querySelector(".tools :checked").value;
const onButton = (step, name, act) => step.querySelector(`button[name=${name}]`).addEventListener("click", () => act());

// Gives `use` a copy of the step's first example now, and of any other when its button is pressed.
function withExamples(step, use) {
  const buttons = step.querySelectorAll("button[value]");
  for (const button of buttons) button.addEventListener("click", () => use(structuredClone(data[step.id][button.value])));
  buttons[0].click();
}

// Ties a step's four boxes and sliders together. `edit` is given a row, a column and the number wanted there.
// Returns a function that shows a matrix in them.
function matrixEditor(step, edit) {
  const cells = [...step.querySelectorAll(".matrix > div")].map((cell) => [...cell.querySelectorAll("input")]);
  let [shown, typing] = [];
  const show = (matrix) => {
    shown = matrix;
    matrix.flat().forEach((value, at) => cells[at].forEach((input) => input === typing || (input.value = value)));
  };
  cells.forEach((inputs, at) => {
    for (const input of inputs) {
      input.addEventListener("input", () => {
        if (Number.isNaN(input.valueAsNumber)) return; // half typed
        typing = input;
        edit(Math.floor(at / 2), at % 2, clamp(input.valueAsNumber, -ENTRY_LIMIT, ENTRY_LIMIT));
        typing = undefined;
      });
      input.addEventListener("change", () => show(shown));
    }
  });
  return show;
}
