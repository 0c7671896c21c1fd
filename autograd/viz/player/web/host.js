// Runs in the notebook's own page when a player loads, to take back the keys that it hands over.

/** @param {MessageEvent} message */
function takeKey({ source, data }) {
  const players = /** @type {NodeListOf<HTMLIFrameElement>} */ (document.querySelectorAll("iframe.stepgrad-player"));
  const player = [...players].find((frame) => frame.contentWindow === source);
  const cell = player?.parentElement?.closest(".jp-Cell") ?? player?.parentElement?.closest("[tabindex]");
  if (!(cell instanceof HTMLElement)) return;
  cell.focus({ preventScroll: true });
  if (data.key !== "Enter") return;
  const { shiftKey, ctrlKey, metaKey, altKey } = data;
  const key = { key: "Enter", code: "Enter", keyCode: 13, shiftKey, ctrlKey, metaKey, altKey };
  cell.dispatchEvent(new KeyboardEvent("keydown", { ...key, bubbles: true, cancelable: true }));
}

// One listener serves every player on the page.
const host = /** @type {Window & { stepgradKeys?: typeof takeKey }} */ (window);
host.addEventListener("message", (host.stepgradKeys ??= takeKey));
