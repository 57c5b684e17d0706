const [step, play, joined, overlaid, turning, area] = ["step", "play", "joined", "overlaid", "turning", "area"].map(element);
const canvases = [...document.querySelectorAll("#stages canvas")];
const SIDE = 2 * data.window + 1;
const TURN_SPEED = 0.18; // radians a second
const PLAY_SPEED = 3.5; // stages a second
const GLIDE_SPEED = 12; // the rate at which the cloud catches up with the slider
const TURN_PER_PIXEL = 0.008;
const TURN_PER_KEY = 0.1;
const REACH = 8; // pixels by which the pointer may miss a bead
const ZOOMS = { "+": 1.15, "=": 1.15, "-": 1 / 1.15 };

// `unfolded` is the stage that is drawn, which may lie between two.
const state = { unfolded: step.valueAsNumber, playing: false, played: false, chosen: data.best, pointing: false, stale: true };
const onScreen = new Map();

const placeOf = (index) => [index % SIDE, Math.floor(index / SIDE)];
const rankOf = (index) => 1 + data.distances.filter((distance) => distance < data.distances[index]).length;

function change(changes) {
  Object.assign(state, changes, { stale: true });
}

function draw() {
  const [from, to] = [Math.floor, Math.ceil].map((round) => data.projected[round(state.unfolded)]);
  const points = from.map((point, index) => point.map((value, axis) => between(value, to[index][axis], state.unfolded % 1)));
  const layers = [{ side: 0, points: data.points, pick: data.best }, { side: 1, points, pick: data.picks[step.value] }];
  const options = { joined: joined.checked, chosen: state.chosen, preview: state.pointing && element("candidate") };
  (overlaid.checked ? [layers] : layers.map((layer) => [layer])).forEach((shown, place) => {
    onScreen.set(canvases[place], drawStage(canvases[place], shown, options));
  });
}

function showStep() {
  const [count, all, rank] = [data.counts[step.value], data.block ** 2, rankOf(data.picks[step.value])];
  const text = `${count} of ${all} measurements (${(100 * count / all).toFixed(count * 100 < all ? 1 : 0)}%)`;
  element("count").textContent = text;
  step.setAttribute("aria-valuetext", text);
  const pick = rank === 1 ? "finds the best match" : `finds the match ranked ${rank}`;
  element("agreement").textContent = `M = ${count} · R² = ${data.agreement[step.value].toFixed(2)} · ${pick}`;
}

function outline(selector, left, top, side) {
  const box = document.querySelector(selector);
  const { naturalWidth: width, naturalHeight: height } = box.parentElement.querySelector("img");
  const shares = { left: left / width, top: top / height, width: side / width, height: side / height };
  for (const [name, share] of Object.entries(shares)) box.style[name] = `${100 * share}%`;
}

function choose(index, pointing = true) {
  change({ chosen: index, pointing });
  const [column, row] = placeOf(index);
  const [dx, dy] = [column - data.window, row - data.window];
  element("candidate").getContext("2d").drawImage(area.querySelector("img"), -column, -row);
  outline("#area .chosen", column, row, data.block);
  outline("#frame .chosen", data.left + dx, data.top + dy, data.block);
  element("place").textContent = `${data.left + dx}, ${data.top + dy}`;
  element("offset").textContent = `${dx}, ${dy}`;
  element("distance").textContent = Number(data.distances[index].toPrecision(4));
  element("rank").textContent = `${rankOf(index)} of ${data.distances.length}`;
}

function chooseAt(column, row) {
  choose(clamp(Math.round(row), 0, SIDE - 1) * SIDE + clamp(Math.round(column), 0, SIDE - 1));
}

// Chooses the front bead under the pointer, or failing that one that it nearly touches.
function pointAt({ target, offsetX, offsetY }) {
  const within = (slack) => onScreen.get(target)?.findLast(({ x, y, radius }) => Math.hypot(x - offsetX, y - offsetY) < radius + slack);
  const bead = within(0) ?? within(REACH);
  if (bead) choose(bead.index);
  else change({ pointing: false });
}

function turn(yaw, pitch) {
  turning.checked = false;
  camera.yaw += yaw;
  camera.pitch = clamp(camera.pitch + pitch, -Math.PI / 2, Math.PI / 2);
  change({ pointing: false });
}

function zoom(factor) {
  camera.zoom = clamp(camera.zoom * factor, 0.5, 6);
  change({});
}

function setPlaying(playing) {
  play.textContent = playing ? "Pause" : "Play";
  change({ playing });
}

function advance(seconds) {
  const gap = step.value - state.unfolded;
  if (state.playing) {
    change({ unfolded: Math.min(state.unfolded + PLAY_SPEED * seconds, step.max) });
    step.value = Math.round(state.unfolded);
    showStep();
    if (state.unfolded === Number(step.max)) setPlaying(false);
  } else if (gap) {
    change({ unfolded: step.value - (Math.abs(gap) < 0.01 ? 0 : gap * Math.exp(-GLIDE_SPEED * seconds)) });
  }
  if (turning.checked && !state.pointing) {
    camera.yaw += TURN_SPEED * seconds;
    change({});
  }
}

function animate(now, before = now) {
  advance(Math.min((now - before) / 1000, 0.25));
  if (state.stale) draw();
  state.stale = false;
  requestAnimationFrame((next) => animate(next, now));
}

for (const canvas of canvases) {
  let held;
  canvas.addEventListener("pointerdown", (event) => {
    held = event;
    canvas.setPointerCapture(event.pointerId);
    pointAt(event);
  });
  canvas.addEventListener("pointermove", (event) => {
    if (!canvas.hasPointerCapture(event.pointerId)) return pointAt(event);
    turn((event.clientX - held.clientX) * TURN_PER_PIXEL, (event.clientY - held.clientY) * TURN_PER_PIXEL);
    held = event;
  });
  canvas.addEventListener("wheel", (event) => {
    if (!event.ctrlKey) return; // as a pinch on a touchpad has; a plain wheel scrolls the page
    event.preventDefault();
    zoom(ZOOMS[event.deltaY < 0 ? "+" : "-"]);
  }, { passive: false });
  canvas.addEventListener("keydown", ({ key }) => zoom(ZOOMS[key] ?? 1));
  onArrows(canvas, (right, down) => turn(right * TURN_PER_KEY, down * TURN_PER_KEY));
  new ResizeObserver(() => change({})).observe(canvas);
}

for (const type of ["pointerdown", "pointermove"]) {
  area.addEventListener(type, ({ offsetX, offsetY }) => {
    const pixels = (SIDE + data.block - 1) / area.clientWidth;
    chooseAt(offsetX * pixels - data.block / 2, offsetY * pixels - data.block / 2);
  });
}
onArrows(area, (right, down) => chooseAt(placeOf(state.chosen)[0] + right, placeOf(state.chosen)[1] + down));
area.addEventListener("blur", () => change({ pointing: false }));
for (const target of [area, ...canvases]) {
  target.addEventListener("pointerleave", ({ pointerType }) => pointerType === "touch" || change({ pointing: false }));
}

step.addEventListener("input", () => {
  setPlaying(false);
  showStep();
});
play.addEventListener("click", () => {
  if (!state.playing && (!state.played || step.value === step.max)) change({ unfolded: 0, played: true });
  setPlaying(!state.playing);
});
for (const toggle of [joined, overlaid, turning]) {
  toggle.addEventListener("change", () => {
    element("stages").classList.toggle("overlaid", overlaid.checked);
    change({ pointing: false });
  });
}

turning.checked = !matchMedia("(prefers-reduced-motion: reduce)").matches;
await Promise.all([...document.images].map((image) => image.decode()));
outline("#frame .window", data.left - data.window, data.top - data.window, data.block + 2 * data.window);
choose(data.best, false);
showStep();
requestAnimationFrame(animate);
