// Small helpers for the page.

/**
 * Find an element that page.html is known to have.
 * @param {string} id
 */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} id */
export const inputById = (id) => /** @type {HTMLInputElement} */ (byId(id));

/**
 * Make an element. Its text is always set as text, so a label is never read as markup.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** @type {(id: string, pressed: boolean) => void} */
export const setPressed = (id, pressed) => {
  byId(id).ariaPressed = String(pressed);
};

/** @type {(x: number, low: number, high: number) => number} */
export const clamp = (x, low, high) => Math.min(Math.max(x, low), high);

/**
 * Rebuild part of the page without dropping the focus. It goes back to the element with the same
 * id, or if that is gone, to the first of `fallbacks` that can take it.
 * @param {() => void} rebuild
 * @param {(focused: Element) => string[]} fallbacks
 */
export function keepingFocus(rebuild, fallbacks) {
  const focused = document.activeElement;
  const ids = focused && focused !== document.body ? [focused.id, ...fallbacks(focused)] : [];
  rebuild();
  if (!ids.length || (focused === document.activeElement && focused?.checkVisibility())) return;
  const candidates = ids.map((id) => document.getElementById(id));
  candidates.find((candidate) => candidate?.checkVisibility())?.focus({ preventScroll: true });
}
