// Finding a shape in a picture: whatever differs clearly from its ground, or a patch of one colour.
const MOST_SIDE = 1200; // pixels; a larger picture is reduced, so that painting on it stays quick
const CUT_OUT = 0.1; // the share of transparent pixels from which they are the ground, and not just rounded corners
const FAINTEST = 8; // levels of 255; less is the noise of a blank picture

// Returns the picture's pixels, and how many of the file's pixels each of them spans.
async function readPicture(file) {
  const image = Object.assign(new Image(), { src: URL.createObjectURL(file) });
  await image.decode().finally(() => URL.revokeObjectURL(image.src));
  const span = Math.ceil(Math.max(image.width, image.height) / MOST_SIDE);
  const [width, height] = [image.width, image.height].map((side) => Math.max(Math.floor(side / span), 1));
  const pen = Object.assign(document.createElement("canvas"), { width, height }).getContext("2d");
  pen.imageSmoothingQuality = "high";
  pen.drawImage(image, 0, 0, image.width / span, image.height / span);
  return { pixels: pen.getImageData(0, 0, width, height), span };
}

// Returns 1 for each pixel of the shape, and 0 for the ground.
function shapeIn(pixels) {
  const contrast = contrastOf(pixels);
  const threshold = Math.max(otsu(contrast), FAINTEST);
  return contrast.map((level) => level > threshold);
}

// Returns 1 for each pixel that is joined to the one at x, y by colours within `tolerance` levels of its own.
function patchAt({ data: bytes, width, height }, [x, y], tolerance) {
  const [patch, seed] = [new Uint8Array(width * height), y * width + x];
  const apart = (at, channel) => Math.abs(bytes[4 * at + channel] - bytes[4 * seed + channel]);
  const waiting = [];
  const reach = (at) => {
    if (patch[at] || Math.max(apart(at, 0), apart(at, 1), apart(at, 2), apart(at, 3)) > tolerance) return;
    patch[at] = 1;
    waiting.push(at);
  };
  for (reach(seed); waiting.length; ) {
    const at = waiting.pop();
    if (at % width) reach(at - 1);
    if ((at + 1) % width) reach(at + 1);
    if (at >= width) reach(at - width);
    if (at + width < patch.length) reach(at + width);
  }
  return patch;
}

function contrastOf(pixels) {
  const { data: bytes, width, height } = pixels;
  const opacity = Uint8Array.from({ length: width * height }, (_, at) => bytes[4 * at + 3]);
  if (opacity.filter((level) => level < 128).length > CUT_OUT * opacity.length) return opacity;
  const ground = borderColour(pixels);
  const apart = (at, channel) => Math.abs(bytes[4 * at + channel] - ground[channel]);
  return opacity.map((level, at) => (Math.max(apart(at, 0), apart(at, 1), apart(at, 2)) * level) / 255);
}

function borderColour({ data: bytes, width, height }) {
  const rows = range(0, width - 1).flatMap((x) => [x, (height - 1) * width + x]);
  const columns = range(0, height - 1).flatMap((y) => [y * width, (y + 1) * width - 1]);
  const opaque = [...rows, ...columns].filter((at) => bytes[4 * at + 3] >= 128);
  return [0, 1, 2].map((channel) => Uint8Array.from(opaque, (at) => bytes[4 * at + channel]).sort()[opaque.length >> 1] ?? 255);
}

// Returns the level that parts the levels into two groups with the most variance between them.
function otsu(levels) {
  const counts = new Array(256).fill(0);
  for (const level of levels) counts[level]++;
  const mean = counts.reduce((sum, count, level) => sum + count * level, 0) / levels.length;
  let [below, offset] = [0, 0];
  const between = counts.map((count, level) => {
    [below, offset] = [below + count, offset + count * (level - mean)];
    return below % levels.length ? offset ** 2 / (below * (levels.length - below)) : 0;
  });
  return between.indexOf(Math.max(...between));
}
