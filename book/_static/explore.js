// Replaces each static image with sliders and an interactive plot. FIGURES contains a precomputed
// view for every combination of slider values (see telib/book/explore.py).

const MILLISECONDS_PER_FRAME = 125;
const DEFAULT_AXIS = { automargin: true, showgrid: false, showline: true, zeroline: false, ticks: "outside" };
const DEFAULT_LAYOUT = {
  paper_bgcolor: "transparent",
  plot_bgcolor: "transparent",
  font: { family: "inherit", size: 13 },
  margin: { l: 2, r: 2, t: 2, b: 2 },
  legend: { orientation: "h", x: 0, y: 1.02, yanchor: "bottom" },
  xaxis: DEFAULT_AXIS,
  yaxis: DEFAULT_AXIS,
};

function appendElement(parent, tag, properties) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

// Playback starts only on a click, so prefers-reduced-motion needs no special handling.
function addPlayButton(parent, input, description, renderView) {
  const button = appendElement(parent, "button", { type: "button", textContent: "Play" });
  let timer = null;
  const advanceFrame = () => {
    input.value = (input.valueAsNumber + 1) % (Number(input.max) + 1);
    renderView();
  };
  const setPlaying = (playing) => {
    clearInterval(timer);
    timer = playing ? setInterval(advanceFrame, MILLISECONDS_PER_FRAME) : null;
    button.textContent = playing ? "Pause" : "Play";
    description.ariaLive = playing ? "off" : "polite"; // so that screen readers do not announce every frame
  };
  button.addEventListener("click", () => setPlaying(!timer));
  input.addEventListener("input", () => setPlaying(false));
}

function createInteractiveFigure(figure, { sliders, layout, views }) {
  const container = appendElement(figure, "div", { className: "interactive" });
  figure.prepend(container);
  const plot = appendElement(container, "div", { className: "interactive-plot", role: "img" });
  const panel = appendElement(container, "div", { className: "interactive-controls" });
  const description = appendElement(container, "p", { ariaLive: "polite" });

  const controls = sliders.map(({ label, values, start, plays }, sliderIndex) => {
    const id = `${figure.id}-slider-${sliderIndex}`;
    const caption = appendElement(panel, "label", { htmlFor: id, textContent: `${label} ` });
    const valueLabel = appendElement(caption, "b", { ariaHidden: "true" });
    const row = appendElement(panel, "div");
    const input = appendElement(row, "input", { id, type: "range", max: values.length - 1, value: start });
    input.addEventListener("input", renderView);
    if (plays) addPlayButton(row, input, description, renderView);
    return { input, valueLabel, values };
  });

  function renderView() {
    let viewIndex = 0;
    for (const { input, valueLabel, values } of controls) {
      valueLabel.textContent = input.ariaValueText = values[input.valueAsNumber];
      viewIndex = viewIndex * values.length + input.valueAsNumber;
    }
    const [text, traces] = views[viewIndex];
    description.textContent = plot.ariaLabel = text;
    const size = { width: plot.clientWidth, height: plot.clientHeight };
    // With staticPlot, Plotly does not capture touch events, so the page still scrolls.
    Plotly.react(plot, traces, { ...layout, ...size, template: { layout: DEFAULT_LAYOUT } }, { staticPlot: true });
  }
  renderView();
  new ResizeObserver(renderView).observe(plot);
}

if (window.Plotly) {
  for (const [id, figureData] of Object.entries(FIGURES)) {
    createInteractiveFigure(document.getElementById(id), figureData);
  }
}
