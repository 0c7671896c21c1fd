// The player's state, and all that can be done to it.

import { lookAt } from "./camera.js";
import { byId, clamp, inputById, keepingFocus, setPressed } from "./dom.js";
import { answerField, narrate } from "./narration.js";
import { fillPanel, search } from "./panel.js";
import { mark } from "./quiz.js";
import { boxes, fill, light, shapesOf } from "./scene.js";
import { frames, LAST, phases } from "./timeline.js";
/** @import { Value } from "./timeline.js" */

const PACE = 1100;

export const state = {
  frame: 0,
  /** Whether the frame's question is open. */
  asking: false,
  playing: false,
  timer: 0,
  /** @type {Value | undefined} */
  selected: undefined,
  /** @type {Value[] | undefined} */
  found: undefined,
  /** @type {Map<string, number>} */
  pages: new Map(),
};

/** Bring the page in line with the state. */
export function show() {
  const { frame, asking, selected, found, pages } = state;
  const [known, exact] = [asking ? frame - 1 : frame, inputById("digits").checked];
  fill(known);
  light(frame, asking, selected);
  keepingFocus(() => {
    byId("asking").hidden = !asking;
    fillPanel({ frame, known, exact, pages, select, jump, show }, selected, found);
    narrate(frames[frame], asking, exact);
  }, (focused) => (byId("panel").contains(focused) ? ["subject", "next"] : ["next"]));

  inputById("slider").valueAsNumber = frame;
  phases.forEach((phase, i) => setPressed(`phase-${i}`, phase === frames[frame].phase));
  setPressed("play", state.playing);
  clearTimeout(state.timer);
  if (state.playing && !asking) state.timer = setTimeout(() => go(frame + 1), PACE);
}

/** @param {number} frame */
export function go(frame, glide = true) {
  state.frame = clamp(frame, 0, LAST);
  const { node, step, question, works } = frames[state.frame];
  state.asking = inputById("quiz").checked && Boolean(question);
  state.playing &&= state.frame < LAST;
  answerField.value = byId("verdict").textContent = "";
  show();
  const operands = works ? node.edges.slice(0, 3).map(({ operand }) => operand) : [];
  const wanted = step ? [step.factor ?? [], step.source, step.target].flat() : [...operands, node];
  lookAt(wanted.flatMap(shapesOf), glide);
}

/** @param {number} frame */
export function jump(frame) {
  state.playing = false;
  go(frame);
}

export function reveal(verdict = "") {
  state.asking = false;
  byId("verdict").textContent = verdict;
  show();
}

export function next() {
  if (state.asking) reveal();
  else jump(state.frame + 1);
}

export function checkAnswer() {
  const { question } = frames[state.frame];
  if (!question) return;
  const { right, verdict } = mark(state.frame, question, answerField.value);
  byId("verdict").className = right ? "right" : "wrong";
  if (right) return reveal(verdict);
  byId("verdict").textContent = verdict;
  answerField.focus();
  answerField.select();
}

/** Play or pause. Playing waits at a question until it is answered or shown. */
export function play() {
  state.playing = !state.playing;
  if (state.playing && !state.asking) go(state.frame === LAST ? 0 : state.frame + 1);
  else show();
}

/**
 * Open a node's panel and move the focus into it, or close the panel and move the focus back.
 * @param {Value} [node]
 */
export function select(node) {
  const [before, wasInPanel] = [state.selected, byId("panel").contains(document.activeElement)];
  Object.assign(state, { selected: node, found: undefined, pages: new Map() });
  inputById("search").value = "";
  show();
  if (node) {
    byId("details").scrollTo(0, 0);
    byId("subject").focus({ preventScroll: true });
    lookAt(shapesOf(node));
  } else if (before && wasInPanel) {
    boxes[before.box].focus({ preventScroll: true });
  }
}

/** @param {string} query */
export function find(query) {
  Object.assign(state, { found: query.trim() ? search(query) : undefined, pages: new Map() });
  show();
  byId("details").scrollTo(0, 0);
}
