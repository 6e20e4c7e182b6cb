// Drawing the server's figures in the page's colours, at the size there is room for.

import { el } from "./dom.js";
import { app } from "./state.js";

export const dark = matchMedia("(prefers-color-scheme: dark)");
export const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(name).trim();

function themed(figure, room) {
  const { data, layout } = structuredClone(figure);
  Object.assign(layout, { paper_bgcolor: "rgba(0,0,0,0)", plot_bgcolor: "rgba(0,0,0,0)" });
  Object.assign(layout.font, { color: colour("--ink"), family: getComputedStyle(document.body).fontFamily });
  const [trace] = data;
  if (trace.type !== "heatmap") return { data, layout: { ...layout, width: room } };

  // On a dark page the scale runs from dark to light, so that more still stands out more.
  if (dark.matches) trace.colorscale = [[0, colour("--soft")], [0.6, trace.colorscale[1][1]], [1, trace.colorscale[0][1]]];
  trace.showscale = room > 420;
  if (!trace.showscale) layout.margin.r = 30;
  const { l, r, t, b } = layout.margin;
  const [rows, columns] = [trace.z.length, trace.z[0].length];
  // Cells never get smaller than their labels: a long sentence scrolls inside its box instead.
  const cell = Math.max(15, Math.min(52, Math.floor((room - l - r) / columns)));
  if (cell < 22) {
    layout.font.size = 11;
    layout.xaxis.tickangle = -90;
    layout.margin.t = Math.round(t * 1.15);
  }
  layout.width = l + r + cell * columns;
  layout.height = layout.margin.t + b + Math.min(cell, rows > 12 ? 26 : 40) * rows;
  return { data, layout };
}

/** A box that draws figures once it is on the page. `ready` gets the plot, to listen to. */
export function plotBox(label, ready = () => {}) {
  const plot = el("div", { class: "plot" });
  const node = el("div", { class: "scroll", tabindex: 0, role: "group", "aria-label": label }, plot);
  let latest = null;
  const config = { ...app.config, modeBarButtons: [["zoom2d", "pan2d", "resetScale2d"]], showTips: false };
  function draw() {
    if (!node.isConnected) return;
    const isNew = !plot.data;
    const { data, layout } = themed(latest, node.clientWidth);
    plot.style.width = `${layout.width}px`;
    Plotly.react(plot, data, layout, config);
    if (isNew) ready(plot);
  }
  function show(figure) {
    latest = figure;
    if (node.isConnected) draw();
    else queueMicrotask(draw);
  }
  return { node, plot, show };
}

/** Plotly keeps hold of a plot until it is purged. */
export function replace(parent, ...children) {
  parent.querySelectorAll(".js-plotly-plot").forEach((plot) => Plotly.purge(plot));
  parent.replaceChildren(...children.flat().filter(Boolean));
}
