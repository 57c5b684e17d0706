// A grid of pixels that are in or out of a shape. Its coordinates are those of the picture that it came from, with
// pixel centres at whole numbers; each of its own pixels spans `span` of the picture's.
class Sheet {
  constructor(width, height, span = 1, mask = new Uint8Array(width * height)) {
    Object.assign(this, { width, height, span, mask });
  }

  // Returns the sheet's own pixel that is nearest to a point.
  pixelAt(point) {
    return [this.width, this.height].map((side, axis) => clamp(Math.floor((point[axis] + 0.5) / this.span), 0, side - 1));
  }

  // Puts in or takes out the pixels that `draw` at least half covers, given a pen in the picture's coordinates.
  stamp(draw, inside) {
    const { width, height, span, mask } = this;
    this.pen ??= Object.assign(document.createElement("canvas"), { width, height }).getContext("2d", { willReadFrequently: true });
    this.pen.reset();
    this.pen.setTransform(1 / span, 0, 0, 1 / span, 0.5 / span, 0.5 / span);
    draw(this.pen);
    const { data: bytes } = this.pen.getImageData(0, 0, width, height);
    for (let at = 0; at < mask.length; at++) if (bytes[4 * at + 3] >= 128) mask[at] = inside;
  }

  // Each pixel counts as a filled square and not as a point, so that even one has a size.
  moments() {
    const { width, height, span, mask } = this;
    const centreOf = (start, stop) => (span * (start + stop) - 1) / 2;
    const runs = [];
    for (let y = 0; y < height; y++) {
      const row = mask.subarray(y * width, (y + 1) * width);
      for (let start = row.indexOf(1), stop; start >= 0; start = row.indexOf(1, stop)) {
        stop = row.indexOf(0, start);
        if (stop < 0) stop = width;
        const length = span * (stop - start);
        runs.push([centreOf(start, stop), centreOf(y, y + 1), length * span, length ** 2 / 12, span ** 2 / 12]);
      }
    }
    return momentsOf(runs);
  }

  // Returns the shape as an opaque black on transparent.
  pixels() {
    const pixels = new ImageData(this.width, this.height);
    for (let at = 0; at < this.mask.length; at++) pixels.data[4 * at + 3] = 255 * this.mask[at];
    return pixels;
  }

  showOn(canvas, fillStyle) {
    const { width, height } = this;
    const pen = Object.assign(canvas, { width, height }).getContext("2d");
    pen.putImageData(this.pixels(), 0, 0);
    Object.assign(pen, { fillStyle, globalCompositeOperation: "source-in" }).fillRect(0, 0, width, height);
  }
}
