// Drawing clouds of shaded beads on a canvas. A layer is { side, points, pick }: 0 or 1, its points, its best one.
const { stage } = data;
const camera = { yaw: stage.yaw, pitch: stage.pitch, zoom: 1 };
const SHADES = 48;
const SPRITE = 64;
const PREVIEW = 64;

function painted(width, height, paint) {
  const canvas = Object.assign(document.createElement("canvas"), { width, height });
  paint(canvas.getContext("2d"));
  return canvas;
}

function shaded(gradient, stops) {
  for (const [place, colour] of stops) gradient.addColorStop(place, colour);
  return gradient;
}

function mixed(colours, share) {
  const place = share * (colours.length - 1);
  const below = Math.min(Math.floor(place), colours.length - 2);
  const channel = (colour, at) => parseInt(colour.slice(at, at + 2), 16);
  const blend = (at) => between(channel(colours[below], at), channel(colours[below + 1], at), place - below);
  return `rgb(${[1, 3, 5].map(blend)})`;
}

function between(from, to, share) {
  return from + (to - from) * share;
}

function disc(...fills) {
  return painted(SPRITE, SPRITE, (pen) => {
    pen.scale(SPRITE, SPRITE);
    pen.arc(0.5, 0.5, 0.5, 0, 2 * Math.PI);
    for (const fill of fills) {
      pen.fillStyle = fill(pen);
      pen.fill();
    }
  });
}

function gloss(pen) {
  const stops = [[0, "#ffffffb0"], [0.3, "#ffffff10"], [0.55, "#1b274500"], [1, "#1b274566"]];
  return shaded(pen.createRadialGradient(0.36, 0.3, 0, 0.45, 0.43, 0.6), stops);
}

const beads = data.sides.map(({ colours }) =>
  Array.from({ length: SHADES + 1 }, (_, shade) => disc(() => mixed(colours, shade / SHADES), gloss)),
);
const blot = disc((pen) =>
  shaded(pen.createRadialGradient(0.5, 0.5, 0, 0.5, 0.5, 0.5), [[0, `${stage.shadow}12`], [1, `${stage.shadow}00`]]),
);

// Returns a function from a point of the stage to its place on the canvas, its depth, and the pixels in a unit there.
function lens(width, height) {
  const unit = (camera.zoom * Math.min(width, height)) / (2 * stage.view);
  const [cosYaw, sinYaw] = [Math.cos(camera.yaw), Math.sin(camera.yaw)];
  const [cosPitch, sinPitch] = [Math.cos(camera.pitch), Math.sin(camera.pitch)];
  return ([x, y, z]) => {
    const away = x * sinYaw + y * cosYaw;
    const depth = away * cosPitch - z * sinPitch;
    const scale = (unit * stage.distance) / Math.max(stage.distance + depth, 1);
    const [right, up] = [x * cosYaw - y * sinYaw, away * sinPitch + z * cosPitch + stage.lift];
    return { x: width / 2 + right * scale, y: height / 2 - up * scale, depth, scale };
  };
}

function stroke(pen, lines, colour, width) {
  Object.assign(pen, { strokeStyle: colour, lineWidth: width });
  for (const line of lines) {
    pen.beginPath();
    for (const { x, y } of line) pen.lineTo(x, y);
    pen.stroke();
  }
}

function drawFloor(pen, see, layers) {
  stroke(pen, data.floor_lines.map((line) => line.map(see)), `${stage.shadow}1c`, 1);
  const flat = Math.abs(Math.sin(camera.pitch));
  layers[0].points.forEach((point, index) => {
    const { x, y, scale } = see([point[0], point[1], data.floor]);
    const radius = (data.radii[index] + 3 * stage.smallest) * scale;
    pen.drawImage(blot, x - radius, y - radius * flat, 2 * radius, 2 * radius * flat);
  });
}

function drawRing(pen, { x, y, radius }, colour) {
  for (const [strokeStyle, lineWidth] of [["#fff", 4.5], [colour, 2]]) {
    Object.assign(pen, { strokeStyle, lineWidth });
    pen.beginPath();
    pen.arc(x, y, radius + 4, 0, 2 * Math.PI);
    pen.stroke();
  }
}

function drawPreview(pen, { x, y, radius }, picture, width) {
  const gap = radius + 12;
  const [left, top] = [x + gap + PREVIEW < width ? x + gap : x - gap - PREVIEW, Math.max(y - gap - PREVIEW, 4)];
  Object.assign(pen, { fillStyle: stage.ring, imageSmoothingEnabled: false });
  pen.fillRect(left - 2, top - 2, PREVIEW + 4, PREVIEW + 4);
  pen.drawImage(picture, left, top, PREVIEW, PREVIEW);
}

// Draws the layers, and returns their beads from the back to the front.
function drawStage(canvas, layers, { joined, chosen, preview }) {
  const { clientWidth: width, clientHeight: height } = canvas;
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  const see = lens(width, height);
  const size = (joined ? stage.joined : 1) / Math.sqrt(layers.length);
  const seen = layers.map(({ side, points }) =>
    points.map(see).map((spot, index) => Object.assign(spot, { side, index, radius: data.radii[index] * spot.scale * size })),
  );
  drawFloor(pen, see, layers);
  if (joined) {
    for (const spots of seen) {
      stroke(pen, data.threads.map((thread) => thread.map((index) => spots[index])), `${data.sides[spots[0].side].ink}60`, 0.7);
    }
  }
  const ordered = seen.flat().sort((one, other) => other.depth - one.depth);
  for (const { x, y, radius, side, index } of ordered) {
    pen.drawImage(beads[side][Math.round(data.closeness[index] * SHADES)], x - radius, y - radius, 2 * radius, 2 * radius);
  }
  layers.forEach(({ side, pick }, layer) => drawRing(pen, seen[layer][pick], data.sides[side].ink));
  if (preview) {
    for (const spots of seen) drawRing(pen, spots[chosen], stage.ring);
    drawPreview(pen, seen[0][chosen], preview, width);
  }
  return ordered;
}

