const slider = document.getElementById("frame");
const plots = document.querySelectorAll(".plot");
const { table, examples } = data;

function drawChart(plot, frame) {
  const { color, fontFamily } = getComputedStyle(document.body);
  const accent = getComputedStyle(document.querySelector(".brand")).color;
  const axis = (text) => ({ gridcolor: "#8883", zeroline: false, automargin: true, fixedrange: true, title: { text } });
  const marker = { size: table.key.map((key) => (key ? 10 : 4)), opacity: 1 };
  const curve = { x: table.frame, y: table[plot.id], name: "", mode: "lines+markers", line: { color: accent }, marker };
  const layout = {
    xaxis: axis("Frame"),
    yaxis: axis(plot.id === "psnr" ? "PSNR, dB" : "SSIM"),
    shapes: [{ type: "line", x0: frame, x1: frame, y0: 0, y1: 1, yref: "paper", line: { color: "#888", dash: "dot" } }],
    font: { color, family: fontFamily },
    margin: { t: 20, r: 10, b: 40, l: 50 },
    paper_bgcolor: "#0000",
    plot_bgcolor: "#0000",
  };
  Plotly.react(plot, [curve], layout, { responsive: true, displayModeBar: false });
}

function show() {
  const { row, pictures } = examples[slider.value];
  const scores = table.psnr ? `: ${table.psnr[row].toFixed(2)} dB, SSIM ${table.ssim[row].toFixed(4)}` : "";
  document.getElementById("caption").textContent = `${table.key[row] ? "Key frame" : "Frame"} ${table.frame[row]}${scores}`;
  for (const image of document.images) image.src = pictures[image.alt];
  for (const plot of plots) drawChart(plot, table.frame[row]);
}

function showNearest({ points: [{ pointIndex }] }) {
  const distances = examples.map(({ row }) => Math.abs(row - pointIndex));
  slider.value = distances.indexOf(Math.min(...distances));
  show();
}

slider.addEventListener("input", show);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", show);
show();
for (const plot of plots) plot.on("plotly_click", showNearest);
