const example = element("example");
const TICKS = Array.from({ length: 13 }, (_, power) => 2 ** power);

function showExample() {
  const { picture, paths } = data.examples[example.selectedIndex];
  document.querySelector("#field image").setAttribute("href", picture);
  for (const [id, path] of Object.entries(paths)) element(id).setAttribute("d", path);
}

function curve(y, name, more) {
  return { x: data.study.measurements, y, name, line: { color: colour("accent") }, hovertemplate: "%{y:.2f}", ...more };
}

// The two edges of a range, under one entry of the legend.
function band(low, high, name, style, filling = {}) {
  const shared = { mode: "lines", legendgroup: name, ...style };
  return [curve(low, name, { ...shared, showlegend: false }), curve(high, name, { ...shared, ...filling })];
}

function plot(id, title, yLabel, traces) {
  drawChart(id, traces, {
    title: { text: title, font: { size: 15 } },
    xaxis: { type: "log", hoverformat: "d", tickvals: TICKS, title: { text: "Measurements of a block, M" } },
    yaxis: { rangemode: "tozero", title: { text: yLabel } },
    shapes: [chartMark(data.count)],
    hovermode: "x unified",
    legend: { orientation: "h", y: 1, yanchor: "bottom", traceorder: "normal" },
  });
}

function drawCharts() {
  const { same_best, loss_db, least, low, median, high, most, bound_low, bound_high } = data.study;
  const shaded = (opacity) => [{ line: { width: 0 } }, { fill: "tonexty", fillcolor: colour("accent", opacity) }];
  plot("same", "Same best match as in pixels", "% of blocks", [curve(same_best.map((share) => 100 * share), "%")]);
  plot("loss", "Prediction lost", "PSNR below matching in pixels (dB)", [curve(loss_db, "dB")]);
  plot("distortion", "", "Projected over true distance", [
    ...band(bound_low, bound_high, "Johnson-Lindenstrauss", { line: { color: colour("orange"), dash: "dash" } }),
    ...band(least, most, "All pairs", ...shaded(0.18)),
    ...band(low, high, "98% of pairs", ...shaded(0.35)),
    curve(median, "Median"),
  ]);
}

for (const { label } of data.examples) example.add(new Option(label));
example.addEventListener("change", showExample);
showExample();
if (data.study) withTheme(drawCharts);
