// Keeps the plots and the lists in step with the video.
const video = element("video");
const charts = [...document.querySelectorAll(".chart")];
const SPANS = [300, 1500, 10000, 50000].filter((length) => length < lastFrame - firstFrame); // frames
const USUAL_SPAN = 1500;

// `track` is the one that is followed, if any, and `ringed` are those that are marked on the video.
const state = { frame: firstFrame, span: null, track: null, ringed: [] };
const chosen = () => (state.track ? [state.track] : tracks);
const listDoubts = doubtList(visit);

// The plots turn over like pages, a little before the cursor reaches their end.
function spanAround(frame) {
  const length = Number(element("span").value);
  const from = clamp(frame - Math.round(length / 10), firstFrame, Math.max(lastFrame - length, firstFrame));
  return { from, to: Math.min(from + length, lastFrame) };
}

function drawSpan() {
  state.span = spanAround(state.frame);
  drawCharts(chosen(), state.span);
  drawPaths(chosen(), state.span);
}

function show(frame) {
  state.frame = frame;
  if (frame < state.span.from || frame > state.span.to) drawSpan();
  if (document.activeElement !== element("frame")) element("frame").value = frame;
  for (const chart of charts) {
    chart.lastElementChild.style.left = `calc(${MARGIN.left}px + ${shareOf(frame, state.span)} * (100% - ${MARGIN.left + MARGIN.right}px))`;
    chart.ariaValueNow = frame;
  }
  drawMarks("dots", chosen(), frame, 4, true);
  drawMarks("ring", state.ringed, frame, 28, false);
}

function drawAll() {
  drawSpan();
  drawRose(chosen());
  drawOccupancy(chosen());
  show(state.frame);
}

// Goes to a frame: a little into its time, since a browser that is sent to its very start may show the one before.
function seek(frame) {
  const place = clamp(search(frames, frame), 0, frames.length - 1);
  video.currentTime = seconds[place] + Math.min(((seconds[place + 1] ?? Infinity) - seconds[place]) / 4, 0.01);
  show(frames[place]);
}

function step(by) {
  video.pause();
  seek(frames[clamp(search(frames, state.frame) + by, 0, frames.length - 1)]);
}

function keepUp() {
  const frame = frames[Math.max(search(seconds, video.currentTime + 1e-4) - 1, 0)];
  if (frame !== state.frame) show(frame);
}

function whilePlaying() {
  keepUp();
  if (!video.paused) requestAnimationFrame(whilePlaying);
}

function visit(doubt) {
  state.ringed = tracks.filter(({ id }) => doubt.ids.includes(id));
  seek(doubt.first);
  element("screen").scrollIntoView({ block: "nearest" });
}

function follow(track) {
  Object.assign(state, { track, ringed: track ? [track] : [] });
  element("track").value = track ? tracks.indexOf(track) : "";
  if (track && (state.frame < track.first || state.frame > track.last)) seek(track.first);
  listDoubts(track, state.frame);
  drawAll();
}

for (const chart of charts) {
  Object.assign(chart, { ariaValueMin: firstFrame, ariaValueMax: lastFrame });
  chart.addEventListener("click", ({ clientX }) => {
    const { left, width } = chart.getBoundingClientRect();
    const share = clamp((clientX - left - MARGIN.left) / (width - MARGIN.left - MARGIN.right), 0, 1);
    seek(Math.round(state.span.from + share * (state.span.to - state.span.from)));
  });
  onArrows(chart, (right, down, { shiftKey }) => step((right - down) * (shiftKey ? 10 : 1)));
  chart.addEventListener("keydown", (event) => {
    if (event.key !== " ") return;
    event.preventDefault();
    if (video.paused) video.play().catch(() => {}); // a pause may overtake it, and a broken video has its own notice
    else video.pause();
  });
}

element("track").append(...tracks.map(({ id }, place) => new Option(id, place)));
element("span").append(...SPANS.map((length) => new Option(`${whole(length)} frames`, length, false, length === USUAL_SPAN)));
element("span").add(new Option("The whole video", lastFrame - firstFrame, false, !SPANS.includes(USUAL_SPAN)));
element("track").onchange = ({ target }) => follow(tracks[target.value] ?? null);
element("span").onchange = drawAll;
element("kind").onchange = () => listDoubts(state.track, state.frame);
element("frame").onchange = ({ target }) => seek(target.valueAsNumber || 0);
element("back").onclick = () => step(-1);
element("forward").onclick = () => step(1);

video.addEventListener("play", whilePlaying);
video.addEventListener("seeking", keepUp);
video.addEventListener("error", () => (element("trouble").hidden = false));
if (data.video) video.src = URL.createObjectURL(new Blob([bytesOf(data.video)], { type: "video/mp4" }));
element("trouble").hidden = !video.error;

listDoubts(null, firstFrame);
showSummary((track) => {
  follow(track);
  element("screen").scrollIntoView({ block: "nearest" });
});
await element("still").decode();
withTheme(drawAll);
addEventListener("resize", drawAll);
document.body.dataset.ready = "";
