// The buttons and the keys.

import { lookAt, toggleFit, wasDragged, zoom } from "./camera.js";
import { byId, element, inputById } from "./dom.js";
import { answerField, relax } from "./narration.js";
import { checkAnswer, find, go, jump, next, play, reveal, select, show, state } from "./player.js";
import { nodeUnder } from "./scene.js";
import { endOfBox, LAST, phases, recording } from "./timeline.js";

/**
 * @param {EventTarget | null} target
 * @returns {target is HTMLInputElement}
 */
const isField = (target) => target === answerField || target === byId("search");

function switchTheme() {
  const { style } = document.documentElement;
  const dark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = dark ? "light" : "dark";
}

function switchFullScreen() {
  if (document.fullscreenElement) document.exitFullscreen();
  else if (document.fullscreenEnabled) document.documentElement.requestFullscreen();
}

/**
 * Give the keyboard back to the notebook, along with this key. host.js takes it there.
 * @param {KeyboardEvent} event
 */
function leave({ key, shiftKey, ctrlKey, metaKey, altKey }) {
  if (parent === window) return;
  if (document.fullscreenElement) document.exitFullscreen();
  parent.focus();
  parent.postMessage({ key, shiftKey, ctrlKey, metaKey, altKey }, "*");
}

/**
 * Step out of a field, or else the panel, or else the player.
 * @param {KeyboardEvent} event
 */
function stepOut(event) {
  if (isField(event.target)) {
    find((inputById("search").value = ""));
    byId("next").focus();
  } else if (byId("panel").hidden) leave(event);
  else select();
}

const actions = {
  "previous-box": () => jump(endOfBox(state.frame, -1)),
  previous: () => jump(state.frame - 1),
  play,
  next,
  "next-box": () => jump(endOfBox(state.frame, 1)),
  check: checkAnswer,
  reveal: () => reveal(),
  in: () => zoom(1.25),
  out: () => zoom(0.8),
  fit: toggleFit,
  theme: switchTheme,
  full: switchFullScreen,
  close: () => select(),
};
for (const [id, action] of Object.entries(actions)) byId(id).onclick = action;

/** @param {KeyboardEvent} event */
const backKey = (event) => actions[event.shiftKey ? "previous-box" : "previous"]();
/** @param {KeyboardEvent} event */
const onwardKey = (event) => actions[event.shiftKey ? "next-box" : "next"]();

/** @type {Record<string, ((event: KeyboardEvent) => void) | undefined>} */
const keys = {
  ArrowLeft: backKey,
  ArrowRight: onwardKey,
  PageUp: backKey,
  PageDown: onwardKey,
  Home: () => jump(0),
  End: () => jump(LAST),
  " ": play,
  "+": actions.in,
  "=": actions.in,
  "-": actions.out,
  0: toggleFit,
  "/": () => byId("search").focus(),
  d: () => byId("digits").click(),
  f: switchFullScreen,
  q: () => byId("quiz").click(),
  Escape: stepOut,
};

/** @param {Element} target */
function pressEnter(target) {
  if (target === answerField) checkAnswer();
  else if (target.id === "search") byId("details").querySelector("#found button")?.dispatchEvent(new Event("click"));
  else if (target instanceof HTMLElement) target.click();
  else select(nodeUnder(target));
}

/**
 * Tell whether a key is for the field that is being typed in. An empty one lets the arrows through.
 * @type {(key: string, target: Element) => boolean}
 */
function isTyping(key, target) {
  if (!isField(target) || ["Escape", "PageUp", "PageDown"].includes(key)) return false;
  return target.value !== "" || (key.length === 1 && (key !== " " || target !== answerField));
}

document.onkeydown = (event) => {
  const { key, ctrlKey, metaKey, altKey, shiftKey } = event;
  const target = /** @type {Element} */ (event.target);
  const isShortcut = ctrlKey || metaKey || altKey;
  if (event.isComposing) return;
  if (key === "Enter") {
    event.preventDefault();
    if (isShortcut || shiftKey) leave(event);
    else pressEnter(target);
  } else if (!isShortcut && !isTyping(key, target)) {
    const action = keys[key.length === 1 ? key.toLowerCase() : key];
    if (state.asking && /^[-−+.,\d]$/.test(key)) {
      answerField.focus(); // and the key goes on into the field
    } else if (action) {
      event.preventDefault();
      action(event);
    }
  }
};
// A browser presses the focused control when the space bar comes up.
document.onkeyup = (event) => {
  if (event.key === " ") event.preventDefault();
};

byId("stage").onclick = (event) => {
  if (!wasDragged()) select(nodeUnder(/** @type {Element} */ (event.target)));
};
byId("stage").addEventListener("focusin", ({ target }) => {
  if (target instanceof SVGGElement && target.matches(":focus-visible")) lookAt([target]);
});
byId("phases").append(
  ...phases.map(({ name, start }, i) => element("button", { id: `phase-${i}`, onclick: () => jump(start) }, name)),
);
inputById("slider").max = String(LAST);
byId("slider").oninput = () => jump(inputById("slider").valueAsNumber);
byId("search").oninput = () => find(inputById("search").value);
for (const id of ["quiz", "digits"]) byId(id).addEventListener("change", relax);
byId("quiz").addEventListener("change", () => jump(state.frame));
byId("digits").addEventListener("change", show);
window.onresize = relax;

byId("full").hidden = !document.fullscreenEnabled;
byId("legend").textContent = phases[0].forward ? "Slope:" : "Gradient:";
byId("note").textContent = recording.note || "A stronger colour is a larger slope. Click a value for its sum.";
go(0, false);
