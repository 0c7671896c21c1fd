// The three lines above the picture. Their words come from narration.py.

import { byId, element } from "./dom.js";
import { spell } from "./timeline.js";
/** @import { Frame, Line } from "./timeline.js" */

const narration = byId("narration");
/** The quiz's field, which takes the place of a line's blank. */
export const answerField = element("input", {
  id: "answer", ariaLabel: "Your answer", placeholder: "?", autocomplete: "off", enterKeyHint: "done",
});

/** @type {(line: Line, exact: boolean) => (Node | string)[]} */
function write({ wording, fields }, exact) {
  return wording.strings.flatMap((words, i) => {
    if (i === fields.length) return [words];
    const [className, text] = [wording.roles[i], spell(fields[i], exact)];
    return [words, className === "blank" ? answerField : className ? element("span", { className }, text) : text];
  });
}

/**
 * @param {Frame} frame
 * @param {boolean} asking
 * @param {boolean} exact
 */
export function narrate({ lines, fault }, asking, exact) {
  const [equation, remark] = lines.slice(asking ? 3 : 1);
  byId("heading").replaceChildren(...write(lines[0], exact));
  byId("equation").replaceChildren(...write(equation, exact));
  byId("remark").replaceChildren(...write(remark, exact));
  byId("remark").classList.toggle("fault", fault);
  // Growing to fit, but not shrinking back, keeps the picture still from one step to the next.
  narration.style.minHeight = `min(${narration.offsetHeight}px, 25dvh)`;
}

/** Let the narration find its height afresh. */
export function relax() {
  narration.style.minHeight = "";
}
