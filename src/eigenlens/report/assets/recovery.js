const slider = element("frame");
const plots = document.querySelectorAll(".plot");
const { table, examples } = data;
const FEW_FRAMES = 10; // with fewer, Plotly may put ticks between frames

function drawScores(plot, frame) {
  const marker = { size: table.key.map((key) => (key ? 10 : 4)), opacity: 1 };
  const curve = { x: table.frame, y: table[plot.id], name: "", mode: "lines+markers", line: { color: colour("accent") }, marker };
  drawChart(plot, [curve], {
    xaxis: { title: { text: "Frame" }, dtick: table.frame.length < FEW_FRAMES ? 1 : undefined },
    yaxis: { title: { text: plot.id === "psnr" ? "PSNR, dB" : "SSIM" } },
    shapes: [chartMark(frame)],
  });
}

function show() {
  const { row, pictures } = examples[slider.value];
  const scores = table.psnr ? `: ${table.psnr[row].toFixed(2)} dB, SSIM ${table.ssim[row].toFixed(4)}` : "";
  element("caption").textContent = `${table.key[row] ? "Key frame" : "Frame"} ${table.frame[row]}${scores}`;
  slider.setAttribute("aria-valuetext", element("caption").textContent);
  for (const image of document.images) image.src = pictures[image.alt];
  for (const plot of plots) drawScores(plot, table.frame[row]);
}

function showNearest({ points: [{ pointIndex }] }) {
  const distances = examples.map(({ row }) => Math.abs(row - pointIndex));
  slider.value = distances.indexOf(Math.min(...distances));
  show();
}

slider.addEventListener("input", show);
withTheme(show);
for (const plot of plots) plot.on("plotly_click", showNearest);
