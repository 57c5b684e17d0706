const example = element("example");
const step = element("step");

function showRebuilt() {
  const chosen = example.selectedIndex;
  document.querySelector("#original img").src = data.examples[chosen].picture;
  document.querySelector("#original span").textContent = data.examples[chosen].name;
  step.setAttribute("aria-valuetext", data.steps[step.value]);
  for (const [method, stops] of Object.entries(data.stops)) {
    const stop = stops[Math.min(step.value, stops.length - 1)];
    const figure = element(method);
    figure.querySelector("img").src = stop.pictures[chosen];
    figure.querySelector(".psnr").textContent = stop.psnr[chosen];
    figure.querySelector(".size").textContent = stop.size;
    figure.querySelector(".stored").textContent = `stores ${stop.stored} of raw`;
  }
}

function trace([method, [x, y]]) {
  const { label, colour, dashed } = data.looks[method];
  return {
    x,
    y,
    name: label,
    mode: "lines+markers",
    line: { color: colour, dash: dashed ? "dash" : "solid" },
    marker: { size: x.map((_, place) => (place === x.length - 1 ? 6 : 0)), opacity: 1, line: { width: 0 } },
    hovertemplate: "%{x:.3~r}: %{y:.1f}",
  };
}

function drawCharts() {
  const plots = document.querySelectorAll(".plot").values();
  for (const chart of data.charts) {
    for (const [title, curves] of Object.entries(chart.curves)) {
      drawChart(plots.next().value, Object.entries(curves).map(trace), {
        title: { text: title, font: { size: 15 } },
        xaxis: { type: "log", title: { text: chart.x_label }, minorloglabels: "complete", fixedrange: false },
        yaxis: { range: chart.y_range, title: { text: chart.y_label }, fixedrange: false },
        showlegend: false,
        dragmode: matchMedia("(pointer: coarse)").matches ? false : "zoom",
      });
    }
  }
}

for (const { name, heldOut } of data.examples) {
  example.add(new Option(`${name} (${heldOut ? "held out" : "training"})`));
}
example.addEventListener("change", showRebuilt);
step.addEventListener("input", showRebuilt);
showRebuilt();
withTheme(drawCharts);
