// What the scripts of all pages share.
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const element = (id) => document.getElementById(id);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

// Calls `act` with the step to the right and down that an arrow key stands for, and the key's event.
function onArrows(target, act) {
  target.addEventListener("keydown", (event) => {
    if (!ARROWS[event.key] || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    act(...ARROWS[event.key], event);
  });
}

// Calls `draw` now, and again whenever the page turns light or dark.
function withTheme(draw) {
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => draw());
  draw();
}

// Returns a colour of page.css, such as "accent", as "rgba(…)" in the present theme.
function colour(name, opacity = 1) {
  const probe = document.body.appendChild(document.createElement("i"));
  probe.style.color = `var(--${name})`;
  const { color } = getComputedStyle(probe);
  probe.remove();
  return `rgba(${color.match(/\d+/g).slice(0, 3)},${opacity})`;
}

// Draws a Plotly chart in the pages' look. `layout` adds to that look, as do its `xaxis` and `yaxis`.
function drawChart(target, traces, { xaxis, yaxis, ...layout }) {
  const axis = { gridcolor: "#8883", zeroline: false, automargin: true, fixedrange: true };
  const look = {
    xaxis: { ...axis, ...xaxis },
    yaxis: { ...axis, ...yaxis },
    font: { color: colour("ink"), family: getComputedStyle(document.body).fontFamily },
    margin: { t: 40, r: 10, b: 40, l: 45 },
    paper_bgcolor: "#0000",
    plot_bgcolor: "#0000",
    hoverlabel: { bgcolor: colour("paper"), font: { color: colour("ink") } },
    dragmode: false, // so that a finger on a chart scrolls the page
  };
  return Plotly.react(target, traces, { ...look, ...layout }, { responsive: true, displayModeBar: false });
}

// A dotted, upright line across a chart, for its `shapes`.
function chartMark(x) {
  return { type: "line", x0: x, x1: x, yref: "paper", y0: 0, y1: 1, line: { color: colour("muted"), width: 1.5, dash: "dot" } };
}
