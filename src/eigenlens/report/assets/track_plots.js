// The plots. Each draws the tracks that it is given, and those over time a span of frames, `{ from, to }`.
const MARGIN = { left: 44, right: 6, top: 6, bottom: 18 };
const MOST_DRAWN = 40000; // points in one plot, so that drawing never holds up the video
const MOST_CHARTED = 8; // tracks at a time in a plot over time; more would hide each other
const PETALS = 24;
const CELLS = 48; // along the longer side of the occupancy map
const HEAT = [[68, 1, 84], [59, 82, 139], [33, 145, 140], [94, 201, 98], [253, 231, 37]];

// Clears a canvas, and returns its pen and its size in the page's pixels.
function cleared(id) {
  const canvas = element(id);
  const { clientWidth: width, clientHeight: height } = canvas;
  const size = [width, height].map((side) => Math.max(Math.round(side * devicePixelRatio), 1));
  if (canvas.width !== size[0] || canvas.height !== size[1]) [canvas.width, canvas.height] = size;
  const pen = canvas.getContext("2d");
  pen.reset();
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "11px system-ui, sans-serif";
  pen.lineJoin = pen.lineCap = "round";
  return { pen, width, height };
}

// The rows that each track has within a span. Those with none are left out.
function within(chosen, { from, to }) {
  const parts = chosen.map((track) => ({ track, start: rowFrom(track, from), stop: rowFrom(track, to + 1) }));
  return parts.filter(({ start, stop }) => stop > start);
}

const strideFor = (parts) => Math.ceil(parts.reduce((sum, { start, stop }) => sum + stop - start, 1) / MOST_DRAWN);

// Draws a line for each track through `at(row)`. It breaks at gaps, and where it would rise or fall by `leap`.
function drawLines(pen, parts, at, leap = Infinity) {
  const stride = strideFor(parts);
  for (const { track, start, stop } of parts) {
    pen.beginPath();
    let [lastY, lastFrame] = [NaN, 0];
    for (let row = start; row < stop; row += stride) {
      const [x, y] = at(row);
      const joined = Math.abs(y - lastY) < leap && points.frame[row] - lastFrame <= 2 * stride * data.points.stride;
      if (!joined) pen.moveTo(x - 0.01, y);
      pen.lineTo(x, y);
      [lastY, lastFrame] = [y, points.frame[row]];
    }
    pen.strokeStyle = track.colour;
    pen.stroke();
  }
}

// The 1, 2 or 5 times a power of ten that is at least `least`.
function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return [1, 2, 5, 10].map((times) => times * power).find((step) => step >= least);
}

const shareOf = (frame, { from, to }) => (frame - from) / (to - from || 1);

function drawOverTime(id, parts, span, top, step, wraps) {
  const { pen, width, height } = cleared(id);
  const tall = height - MARGIN.top - MARGIN.bottom;
  const xOf = (frame) => MARGIN.left + shareOf(frame, span) * (width - MARGIN.left - MARGIN.right);
  const yOf = (value) => MARGIN.top + (1 - value / top) * tall;
  const [rule, muted] = [colour("rule"), colour("muted")];
  const mark = (box, text, x, y) => {
    pen.fillStyle = rule;
    pen.fillRect(...box);
    pen.fillStyle = muted;
    pen.fillText(text, x, y);
  };
  pen.textAlign = "right";
  for (let value = 0; value <= top * 1.001; value += step) {
    mark([MARGIN.left, yOf(value), width - MARGIN.left - MARGIN.right, 1], figure(value), MARGIN.left - 5, yOf(value) + 4);
  }
  pen.textAlign = "center";
  const apart = roundStep(Math.max(((span.to - span.from) * 70) / width, 1));
  for (let frame = Math.ceil(span.from / apart) * apart; frame <= span.to; frame += apart) {
    mark([xOf(frame), MARGIN.top, 1, tall], xOf(frame) < width - 22 ? whole(frame) : "", xOf(frame), height - 4);
  }
  pen.lineWidth = 1 + 0.5 * (strideFor(parts) === 1);
  drawLines(pen, parts, (row) => [xOf(points.frame[row]), yOf(points[id][row])], wraps ? tall / 2 : Infinity);
}

function drawCharts(chosen, span) {
  const present = within(chosen, span).sort((one, other) => other.stop - other.start - (one.stop - one.start));
  let room = (MOST_CHARTED * (span.to - span.from + 1)) / data.points.stride;
  const parts = present.filter(({ start, stop }, place) => (room -= stop - start) >= 0 || place < MOST_CHARTED);
  let fastest = 0;
  for (const { start, stop } of parts) {
    for (let row = start; row < stop; row++) if (points.speed[row] > fastest) fastest = points.speed[row];
  }
  const step = roundStep((fastest || 1) / 4);
  drawOverTime("heading", parts, span, 360, 90, true);
  drawOverTime("speed", parts, span, Math.max(Math.ceil(fastest / step), 1) * step, step, false);
  element("shown").textContent =
    present.length > parts.length ? `These are ${parts.length} of the ${whole(present.length)} tracks here; choose one above.` : "";
}

// Clears a canvas that lies over the picture, and returns its pen and the way from the table's pixels to its own.
function overPicture(id) {
  const { pen, width, height } = cleared(id);
  return { pen, at: (x, y) => [((x + 0.5) * width) / data.width, ((y + 0.5) * height) / data.height] };
}

function drawPaths(chosen, span) {
  const { pen, at } = overPicture("paths");
  drawLines(pen, within(chosen, span), (row) => at(points.x[row], points.y[row]));
}

// Marks where these tracks are in a frame, as dots or as rings.
function drawMarks(id, chosen, frame, radius, filled) {
  const { pen, at } = overPicture(id);
  pen.strokeStyle = "#fff";
  pen.lineWidth = 1.5;
  for (const track of chosen) {
    const place = placeOf(track, frame);
    if (!place) continue;
    pen.beginPath();
    pen.arc(...at(...place), radius, 0, 2 * Math.PI);
    pen.fillStyle = filled ? track.colour : "#0000";
    pen.strokeStyle = filled ? "#fff" : track.colour;
    pen.fill();
    pen.stroke();
  }
}

// Counts the rows of these tracks by `binOf(row)`, which is NaN for those that don't count.
function counted(chosen, bins, binOf) {
  const counts = new Float64Array(bins);
  for (const { start, stop } of chosen) {
    for (let row = start; row < stop; row++) {
      const bin = binOf(row);
      if (bin >= 0) counts[bin]++;
    }
  }
  const total = counts.reduce((sum, count) => sum + count);
  return { counts, total, most: Math.max(...counts) };
}

function drawRose(chosen) {
  const { pen, width } = cleared("rose");
  const { counts, total, most } = counted(chosen, PETALS, (row) => Math.round((points.heading[row] * PETALS) / 360) % PETALS);
  const [radius, petal] = [Math.max(width / 2 - 30, 0), (2 * Math.PI) / PETALS];
  pen.translate(width / 2, width / 2);
  [pen.textAlign, pen.textBaseline, pen.fillStyle, pen.strokeStyle] = ["center", "middle", colour("muted"), colour("rule")];
  for (const share of [0.25, 1]) pen.stroke(sector(radius * Math.sqrt(share), 0, 2 * Math.PI));
  for (let degrees = 0; degrees < 360; degrees += 45) {
    const angle = (degrees * Math.PI) / 180;
    pen.stroke(sector(radius, angle, angle));
    pen.fillText(`${degrees}°`, (radius + 16) * Math.cos(angle), (radius + 16) * Math.sin(angle));
  }
  pen.fillStyle = chosen.length === 1 ? chosen[0].colour : colour("accent");
  counts.forEach((count, bin) => pen.fill(sector(radius * Math.sqrt(count / most || 0), (bin - 0.47) * petal, (bin + 0.47) * petal)));
  element("rose-caption").textContent = total
    ? `Headings, as in the picture. A petal's area is its share of the rows: ${figure((100 * most) / total)}% at the rim.`
    : "No row has a heading.";
}

function sector(radius, from, to) {
  const path = new Path2D();
  path.moveTo(0, 0);
  path.arc(0, 0, radius, from, to);
  return path;
}

function heat(share) {
  const place = Math.min(share, 0.9999) * (HEAT.length - 1);
  const [low, high] = HEAT.slice(Math.floor(place));
  return `rgb(${low.map((level, channel) => level + (place % 1) * (high[channel] - level))})`;
}

function drawOccupancy(chosen) {
  const { pen, width, height } = cleared("occupancy");
  const side = Math.max(data.width, data.height) / CELLS;
  const cellOf = (place) => Math.min(Math.floor((place + 0.5) / side), CELLS - 1);
  const { counts, total, most } = counted(chosen, CELLS ** 2, (row) => cellOf(points.y[row]) * CELLS + cellOf(points.x[row]));
  const cell = (side * width) / data.width;
  const edge = (place) => Math.round(place * cell);
  pen.drawImage(element("still"), 0, 0, width, height);
  pen.fillStyle = "#0009";
  pen.fillRect(0, 0, width, height);
  counts.forEach((count, bin) => {
    const [x, y] = [bin % CELLS, Math.floor(bin / CELLS)];
    pen.fillStyle = heat(Math.sqrt(count / most || 0));
    if (count) pen.fillRect(edge(x), edge(y), edge(x + 1) - edge(x), edge(y + 1) - edge(y));
  });
  element("occupancy-caption").textContent = total
    ? `Occupancy: from purple for a passing visit to yellow for ${figure((100 * most) / total)}% of the rows.`
    : "There are no rows.";
}
