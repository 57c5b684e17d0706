const example = document.getElementById("example");
const step = document.getElementById("step");

function showRebuilt() {
  const chosen = example.selectedIndex;
  document.querySelector("#original img").src = data.examples[chosen].picture;
  document.querySelector("#original span").textContent = data.examples[chosen].name;
  step.setAttribute("aria-valuetext", data.steps[step.value]);
  for (const [method, stops] of Object.entries(data.stops)) {
    const stop = stops[Math.min(step.value, stops.length - 1)];
    const figure = document.getElementById(method);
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
  const { color, fontFamily } = getComputedStyle(document.body);
  const axis = { gridcolor: "#8883", zeroline: false, automargin: true };
  const plots = document.querySelectorAll(".plot").values();
  for (const chart of data.charts) {
    for (const [title, curves] of Object.entries(chart.curves)) {
      const layout = {
        title: { text: title, font: { size: 15 } },
        xaxis: { ...axis, type: "log", title: { text: chart.x_label }, minorloglabels: "complete" },
        yaxis: { ...axis, range: chart.y_range, title: { text: chart.y_label } },
        font: { color, family: fontFamily },
        margin: { t: 40, r: 10, b: 40, l: 45 },
        paper_bgcolor: "#0000",
        plot_bgcolor: "#0000",
        showlegend: false,
        dragmode: matchMedia("(pointer: coarse)").matches ? false : "zoom",
      };
      Plotly.react(plots.next().value, Object.entries(curves).map(trace), layout, { responsive: true, displayModeBar: false });
    }
  }
}

for (const { name, heldOut } of data.examples) {
  example.add(new Option(`${name} (${heldOut ? "held out" : "training"})`));
}
example.addEventListener("change", showRebuilt);
step.addEventListener("input", showRebuilt);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", drawCharts);
showRebuilt();
drawCharts();
