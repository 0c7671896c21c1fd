// Marking an answer: it is only compared with the engine's, within the slack that came with it.

import { spell } from "./timeline.js";

/** @type {Map<number, boolean>} For each frame that was answered, whether the first try was right. */
const firstTries = new Map();

/**
 * Read a number as people type it: −0.5, 0,5, 1e-3 or 1/4. Give NaN for anything else.
 * @param {string} typed
 */
function readNumber(typed) {
  const plain = typed.normalize("NFKC").replace(/[−–]/g, "-").replace(/^\s*\((.*)\)\s*$/, "$1");
  const [top, bottom = 1, ...more] = plain.split("/").map((part) => {
    const text = part.trim().replace(/^([-+])\s+/, "$1");
    const mayMeanThousands = /^[-+]?[1-9]\d{0,2},\d{3}$/.test(text);
    const isNumber = /^[-+]?(\d+([.,]\d*)?|[.,]\d+)(e[-+]?\d+)?$/i.test(text);
    return isNumber && !mayMeanThousands ? Number(text.replace(",", ".")) : NaN;
  });
  return more.length ? NaN : top / bottom;
}

/**
 * @param {number} frame
 * @param {{ answer: number, slack: number }} question
 * @param {string} typed
 */
export function mark(frame, { answer, slack }, typed) {
  const [given, wanted] = [readNumber(typed), readNumber(spell(answer, true))];
  if (!Number.isFinite(given)) return { right: false, verdict: "Type a number, such as −0.25, 1/4 or 2e-3." };

  /** @type {(x: number, within: number) => boolean} */
  const near = (x, within) => Math.abs(x - wanted) <= within;
  const right = near(given, slack);
  if (!firstTries.has(frame)) firstTries.set(frame, right);
  if (right) {
    const score = [...firstTries.values()].filter(Boolean).length;
    return { right, verdict: `Right. ${score} of ${firstTries.size} at the first try.` };
  }
  if (near(-given, slack)) return { right, verdict: "Check the sign." };
  return { right, verdict: near(given, 6 * slack) ? "Close. Work to more digits." : "Not right. Try again." };
}
