// The picture: drawn once by scene.py, then filled in and lit for each frame.

import { byId } from "./dom.js";
import { frames, nodes, readingAt, recording, spell } from "./timeline.js";
/** @import { Reading, Value } from "./timeline.js" */

byId("world").innerHTML = recording.svg;

/** @param {string} selector */
const shapes = (selector) => [.../** @type {NodeListOf<SVGGElement>} */ (document.querySelectorAll(selector))];

export const boxes = shapes(".box");
export const membersOf = Map.groupBy(nodes, (node) => node.box);
const arrows = shapes("#links path");
const gauges = shapes("[data-gauge]").map((shape) => ({
  shape,
  id: Number(shape.dataset.gauge),
  numbers: shape.querySelectorAll(".value, .slope"),
  look: ["unborn", "waiting"],
  /** @type {Reading | undefined} */
  reading: undefined,
}));
const cells = new Map(gauges.filter(({ shape }) => shape.matches(".cell")).map(({ id, shape }) => [id, shape]));
const faults = frames.filter(({ fault, works }, i) => fault && (works || i === 0));

/**
 * Give the shapes that stand for a node: its box, and its cell if it has one.
 * @param {Value} node
 */
export const shapesOf = (node) => [boxes[node.box], cells.get(node.face) ?? []].flat();

/**
 * Find the node that a part of the picture stands for.
 * @param {Element} part
 */
export function nodeUnder(part) {
  const [cell, box] = [part.closest(".cell"), part.closest(".box")];
  if (cell instanceof SVGElement) return nodes[Number(cell.dataset.gauge)];
  const members = box instanceof SVGGElement ? membersOf.get(boxes.indexOf(box)) : [];
  return members?.find((node) => node.face === node.id);
}

/**
 * Show what is known by a frame.
 * @param {number} known
 */
export function fill(known) {
  for (const gauge of gauges) {
    const reading = readingAt(gauge.id, known);
    if (reading === gauge.reading) continue;
    gauge.shape.classList.remove(...gauge.look);
    gauge.reading = reading;
    gauge.look = (reading?.look ?? "unborn waiting").split(" ");
    gauge.shape.classList.add(...gauge.look);
    gauge.numbers.forEach((text, i) => (text.textContent = reading ? spell(i ? reading.slope : reading.value) : ""));
  }
}

/** @type {[Element, string][]} */
let marks = [];

/**
 * Light what a frame works on. While its question is open, give no hint of the answer.
 * @param {number} index
 * @param {boolean} asking
 * @param {Value | undefined} selected
 */
export function light(index, asking, selected) {
  const { node, works, step, phase } = frames[index];
  const edges = works ? node.edges : [];
  const active = step ? [step.source, step.target] : works ? [node] : [];
  // Each pass of forward mode meets its own faults.
  const fault = faults.find((at) => !phase.forward || at.phase === phase || at.phase.start === 0);

  for (const [shape, mark] of marks) shape.classList.remove(mark);
  marks = [];
  /** @type {(mark: string, parts?: Element[]) => void} */
  const add = (mark, parts = []) => parts.forEach((part) => marks.push([part, mark]));
  add("used", edges.flatMap(({ operand }) => cells.get(operand.face) ?? []));
  add("factor", step?.factor && !asking ? shapesOf(step.factor) : []);
  add("active", active.flatMap(shapesOf));
  add("selected", selected && shapesOf(selected));
  add("fault", fault && fault.index <= index ? [boxes[fault.node.box]] : []);
  for (const [shape, mark] of marks) shape.classList.add(mark);

  const links = new Set((step ? [step] : edges).map(({ link }) => link).filter((link) => link >= 0));
  const lit = [...links].map((link) => /** @type {Element} */ (arrows[link].cloneNode()));
  for (const arrow of lit) arrow.classList.add(step && !phase.forward ? "back" : "ahead");
  byId("lit").replaceChildren(...lit);
}
