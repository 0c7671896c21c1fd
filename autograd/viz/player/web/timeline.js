// The recording, unpacked. Every word and number comes from Python: none is computed here.

import { byId } from "./dom.js";

/**
 * @typedef {number} Word An index into the list of words.
 * @typedef {number[][]} Table Column by column, each as differences from the row before.
 * @typedef {{ strings: string[], roles: string[], rows: Word[][], used: number }} Wording
 * @typedef {{ wording: Wording, fields: Word[] }} Line
 * @typedef {{ frame: number, value: Word, slope: Word, look: string }} Reading
 * @typedef {{ name: string, start: number, seed: Value, forward: boolean }} Phase
 *
 * @typedef {object} Value A node of the graph.
 * @property {number} id Also the number of its gauge.
 * @property {string} name
 * @property {string} term The name as it is written after a ∂.
 * @property {string} formula
 * @property {number} box
 * @property {number} face The node whose cell stands for this one in the picture.
 * @property {{ operand: Value, link: number }[]} edges
 * @property {Value[]} users
 * @property {Step[]} arrivals
 *
 * @typedef {object} Step One use of the chain rule.
 * @property {number} frame
 * @property {Value} source
 * @property {Value} target
 * @property {Value | undefined} factor What multiplies the operand, in a product.
 * @property {number} link
 * @property {Word} upstream
 * @property {Word} local
 * @property {Word} contribution
 *
 * @typedef {object} Frame
 * @property {number} index
 * @property {Phase} phase
 * @property {Value} node
 * @property {boolean} works Whether the node is at work, or only the place to look.
 * @property {boolean} fault
 * @property {Line[]} lines The heading, equation and remark, then the quiz's equation and remark.
 * @property {{ answer: Word, slack: number } | undefined} question
 * @property {Step | undefined} step
 *
 * @typedef {object} Recording
 * @property {string} svg
 * @property {number} width
 * @property {number} height
 * @property {string} note
 * @property {{ name: string, start: number, seed: number, forward: boolean }[]} phases
 * @property {Table} nodes
 * @property {Table} edges
 * @property {Table} frames
 * @property {Table} steps
 * @property {Table} readings
 * @property {Table} lines
 * @property {{ strings: string[], roles: string[], fields: Table }[]} wordings
 * @property {string[]} words
 * @property {string[]} digits Numbers and formulas written in full.
 * @property {Table} exact Each word that is rounded, and its index in `digits`.
 */

const binary = atob(byId("recording").textContent);
const packed = new Uint8Array(binary.length).map((_, i) => binary.charCodeAt(i));
const unpacked = new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"));
/** @type {Recording} */
export const recording = await new Response(unpacked).json();

/** @param {Table} table */
function rowsOf(table) {
  let row = table.map(() => 0);
  return (table[0] ?? []).map((_, i) => (row = row.map((before, k) => before + table[k][i])));
}

const inFull = new Map(rowsOf(recording.exact).map(([word, i]) => [word, recording.digits[i]]));
/** @type {(word: Word, exact?: boolean) => string} */
export const spell = (word, exact = false) => (exact && inFull.get(word)) || recording.words[word];

/** @type {Value[]} */
export const nodes = rowsOf(recording.nodes).map(([name, term, formula, box, face], id) => ({
  id, box, face, name: spell(name), term: spell(term), formula: spell(formula),
  edges: [], users: [], arrivals: [],
}));
for (const [node, operand, link] of rowsOf(recording.edges)) {
  nodes[node].edges.push({ operand: nodes[operand], link });
  if (nodes[operand].users.at(-1) !== nodes[node]) nodes[operand].users.push(nodes[node]);
}

/** @type {Phase[]} */
export const phases = recording.phases.map((phase) => ({ ...phase, seed: nodes[phase.seed] }));
/** @param {number} frame */
const phaseAt = (frame) => phases.findLast(({ start }) => start <= frame) ?? phases[0];

const wordings = recording.wordings.map((wording) => ({ ...wording, rows: rowsOf(wording.fields), used: 0 }));
const linesOfFrame = rowsOf(recording.lines).map((row) =>
  row.map((i) => ({ wording: wordings[i], fields: wordings[i].rows[wordings[i].used++] ?? [] })),
);

/** @type {Frame[]} */
export const frames = rowsOf(recording.frames).map(([node, works, fault, answer, slack], i) => ({
  index: i, phase: phaseAt(i), node: nodes[node], works: !!works, fault: !!fault, lines: linesOfFrame[i],
  question: answer < 0 ? undefined : { answer, slack: Number(spell(slack)) },
  step: undefined,
}));
export const LAST = frames.length - 1;

for (const [frame, operand, factor, link, upstream, local, contribution] of rowsOf(recording.steps)) {
  const { node, phase } = frames[frame];
  const [source, target] = phase.forward ? [nodes[operand], node] : [node, nodes[operand]];
  const step = { frame, source, target, factor: nodes[factor], link, upstream, local, contribution };
  frames[frame].step = step;
  target.arrivals.push(step);
}

/** @type {Reading[][]} What each gauge shows, from which frame on. */
const readings = [];
for (const [frame, gauge, value, slope, look] of rowsOf(recording.readings)) {
  (readings[gauge] ??= []).push({ frame, value, slope, look: spell(look) });
}

/**
 * Count the `events`, which are in order, that have happened by `frame`.
 * @param {{ frame: number }[]} events
 * @param {number} frame
 */
export function countBy(events, frame) {
  let [low, high] = [0, events.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (events[middle].frame <= frame) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** @type {(gauge: number, frame: number) => Reading | undefined} */
export const readingAt = (gauge, frame) => readings[gauge][countBy(readings[gauge], frame) - 1];

/**
 * Find the nearest frame, in a `direction` of 1 or -1, at which the work on a box is complete.
 * @param {number} frame
 * @param {number} direction
 */
export function endOfBox(frame, direction) {
  /** @type {(a: Frame, b: Frame) => boolean} */
  const together = (a, b) =>
    a.works && b.works && a.node.box === b.node.box && !a.node.formula === !b.node.formula;
  do frame += direction;
  while (frame > 0 && frame < LAST && together(frames[frame], frames[frame + 1]));
  return frame;
}
