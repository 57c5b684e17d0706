// The page's data, unpacked: see `_packed` in track_page.py.
const NO_VALUE = 65535;

function bytesOf(base64) {
  if (Uint8Array.fromBase64) return Uint8Array.fromBase64(base64);
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return bytes;
}

async function unpacked(base64, Kind) {
  const stream = new Blob([bytesOf(base64)]).stream().pipeThrough(new DecompressionStream("deflate"));
  const values = new Kind(await new Response(stream).arrayBuffer());
  for (let i = 1; i < values.length; i++) values[i] += values[i - 1];
  return values;
}

async function column({ packed, step }) {
  const steps = await unpacked(packed, Uint16Array);
  const values = new Float32Array(steps.length);
  for (let i = 0; i < steps.length; i++) values[i] = steps[i] === NO_VALUE ? NaN : steps[i] * step;
  return values;
}

// The first place from `low` up to `high` at which sorted values reach `value`.
function search(values, value, low = 0, high = values.length) {
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (values[middle] < value) low = middle + 1;
    else high = middle;
  }
  return low;
}

// The video's frames: the number of each, and the second at which it is shown.
const frames = await unpacked(data.frames, Uint32Array);
const seconds = Float64Array.from(await unpacked(data.microseconds, BigUint64Array), (time) => Number(time) / 1e6);
const [firstFrame, lastFrame] = [frames[0], frames.at(-1)];

// The rows of the table, one track after another. Each track has those from its `start` up to its `stop`.
const points = { frame: await unpacked(data.points.frame, Uint32Array) };
for (const [name, packed] of Object.entries(data.points.columns)) points[name] = await column(packed);
const { tracks } = data;
tracks.forEach((track, place) => {
  track.start = place && tracks[place - 1].stop;
  track.stop = track.start + data.points.counts[place];
  track.colour = data.colours[track.id % data.colours.length];
});

const rowFrom = (track, frame) => search(points.frame, frame, track.start, track.stop);

// Where a track is in a frame, or nothing. The plots' rows may be thinned, so it is placed between two of them.
function placeOf(track, frame) {
  if (frame < track.first || frame > track.last) return null;
  const before = rowFrom(track, frame + 1) - 1;
  const after = Math.min(before + 1, track.stop - 1);
  const [since, between] = [frame - points.frame[before], points.frame[after] - points.frame[before]];
  if (since >= data.points.stride) return null;
  const part = between && since / between;
  return [points.x, points.y].map((values) => values[before] + part * (values[after] - values[before]));
}

const whole = (number) => Math.round(number).toLocaleString("en");
const figure = (number) => number.toLocaleString("en", { maximumSignificantDigits: 3 });

// A frame's time in the video as 1:02:03 or 2:03.4.
function clock(frame) {
  const time = seconds[Math.min(search(frames, frame), frames.length - 1)];
  const two = (number) => String(Math.floor(number)).padStart(2, "0");
  if (time >= 3600) return `${Math.floor(time / 3600)}:${two((time / 60) % 60)}:${two(time % 60)}`;
  return `${Math.floor(time / 60)}:${two(time % 60)}.${Math.floor((time * 10 + 1e-6) % 10)}`;
}
