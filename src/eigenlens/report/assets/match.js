const example = document.getElementById("example");
const TICKS = Array.from({ length: 13 }, (_, power) => 2 ** power);
const BLUE = "#2b8fd0";
const ORANGE = "#d55e00";

function showExample() {
  const { picture, paths } = data.examples[example.selectedIndex];
  document.querySelector("#field image").setAttribute("href", picture);
  for (const [id, path] of Object.entries(paths)) document.getElementById(id).setAttribute("d", path);
}

function curve(y, name, more) {
  return { x: data.study.measurements, y, name, line: { color: BLUE }, hovertemplate: "%{y:.2f}", ...more };
}

// The two edges of a range, under one entry of the legend.
function band(low, high, name, style, filling = {}) {
  const shared = { mode: "lines", legendgroup: name, ...style };
  return [curve(low, name, { ...shared, showlegend: false }), curve(high, name, { ...shared, ...filling })];
}

function plot(id, title, yLabel, traces) {
  const { color, fontFamily, backgroundColor } = getComputedStyle(document.body);
  const axis = { gridcolor: "#8883", zeroline: false, automargin: true, fixedrange: true };
  const layout = {
    title: { text: title, font: { size: 15 } },
    xaxis: { ...axis, type: "log", hoverformat: "d", tickvals: TICKS, title: { text: "Measurements of a block, M" } },
    yaxis: { ...axis, rangemode: "tozero", title: { text: yLabel } },
    shapes: [{ type: "line", x0: data.count, x1: data.count, yref: "paper", y0: 0, y1: 1, line: { color, width: 1, dash: "dot" } }],
    font: { color, family: fontFamily },
    margin: { t: 40, r: 10, b: 40, l: 45 },
    paper_bgcolor: "#0000",
    plot_bgcolor: "#0000",
    hovermode: "x unified",
    hoverlabel: { bgcolor: backgroundColor },
    legend: { orientation: "h", y: 1, yanchor: "bottom", traceorder: "normal" },
  };
  Plotly.react(id, traces, layout, { responsive: true, displayModeBar: false });
}

function drawCharts() {
  const { same_best, loss_db, least, low, median, high, most, bound_low, bound_high } = data.study;
  const shaded = (opacity) => [{ line: { width: 0 } }, { fill: "tonexty", fillcolor: BLUE + opacity }];
  plot("same", "Same best match as in pixels", "% of blocks", [curve(same_best.map((share) => 100 * share), "%")]);
  plot("loss", "Prediction lost", "PSNR below matching in pixels (dB)", [curve(loss_db, "dB")]);
  plot("distortion", "", "Projected over true distance", [
    ...band(bound_low, bound_high, "Johnson-Lindenstrauss", { line: { color: ORANGE, dash: "dash" } }),
    ...band(least, most, "All pairs", ...shaded("30")),
    ...band(low, high, "98% of pairs", ...shaded("60")),
    curve(median, "Median"),
  ]);
}

for (const { label } of data.examples) example.add(new Option(label));
example.addEventListener("change", showExample);
showExample();
if (data.study) {
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", drawCharts);
  drawCharts();
}
