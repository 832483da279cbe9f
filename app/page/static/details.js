// For developers: the mouth image, the streams' weights, and the graph with each node's load.

import {$, make, render, write} from "./elements.js";

const WIDTH = 104, HEIGHT = 44, ACROSS = 124, DOWN = 56;  // of a node; from one to the next

function shape(tag, attributes, text = "") {
  const made = document.createElementNS($("graph").namespaceURI, tag);
  for (const pair of Object.entries(attributes)) made.setAttribute(...pair);
  made.textContent = text;
  return made;
}

function showGraph(nodes) {
  const places = {}, wires = [], boxes = [];
  let rows = 0, columns = 0;
  for (const node of nodes) {
    // A node carries on the row of its latest input, unless another has already.
    const sources = node.from.map(name => places[name]);
    const latest = sources.toSorted((a, b) => b.column - a.column)[0];
    const column = (latest?.column ?? -1) + 1, row = latest && !latest.taken ? latest.row : rows++;
    if (latest) latest.taken = true;
    columns = Math.max(columns, column + 1);
    const {x, y} = places[node.name] = {column, row, x: ACROSS * column, y: DOWN * row};
    for (const from of sources) {
      const [start, end] = [from.y + HEIGHT / 2, y + HEIGHT / 2];
      wires.push(shape("path", {d: `M${from.x + WIDTH} ${start}H${x - 20}C${x - 8} ${start} ${x - 12} ${end} ${x} ${end}`}));
    }
    boxes.push(
      shape("rect", {x, y, width: WIDTH, height: HEIGHT, rx: 6}),
      shape("rect", {x: x + 8, y: y + 37, width: Math.min(88, 880 * node.load), height: 3}),
      shape("text", {x: x + 8, y: y + 17}, node.name.split("/").at(-1).replace("view-", "")),
      shape("text", {x: x + 8, y: y + 32}, `${(100 * node.load).toFixed(1)}%`));
  }
  $("graph").setAttribute("width", ACROSS * columns);
  $("graph").setAttribute("height", DOWN * rows);
  $("graph").replaceChildren(...wires, ...boxes);
}

export function showDetails({crop, weights, nodes, dropped}) {
  if ($("details").hidden) return;
  if (crop) $("crop").src = `data:image/jpeg;base64,${crop}`;
  $("crop").style.visibility = crop ? "" : "hidden";
  render($("weights"), weights, () => Object.entries(weights).flatMap(
    ([name, weight]) => [make("dt", {}, name), make("dd", {}, `weight ${weight.toFixed(2)}`)]));
  const load = Math.round(100 * nodes.reduce((sum, node) => sum + node.load, 0));
  write($("load"), `${load}% of one core; ${dropped} frames dropped`);
  showGraph(nodes);
}
