// The side panel: what a value and its gradient are made of, and the results of a search.

import { byId, element } from "./dom.js";
import { membersOf } from "./scene.js";
import { countBy, frames, nodes, phases, readingAt, spell } from "./timeline.js";
/** @import { Phase, Step, Value } from "./timeline.js" */

/**
 * @typedef {object} View What the panel needs from the player.
 * @property {number} frame
 * @property {number} known The last frame whose result may be shown.
 * @property {boolean} exact
 * @property {Map<string, number>} pages The page that each list was turned to, by the list's id.
 * @property {(node?: Value) => void} select
 * @property {(frame: number) => void} jump
 * @property {() => void} show
 */

const PAGE = 40;

/** @type {(id: string, text: string, onclick: () => void) => HTMLButtonElement} */
const button = (id, text, onclick) => element("button", { id, onclick }, text);

/**
 * List one page of `items`: at first the page that holds the item at `index`.
 * @template Item
 * @param {View} view
 * @param {{ id: string, title: string, items: Item[], index?: number }} list
 * @param {(page: Item[]) => HTMLElement} render
 */
function paged(view, { id, title, items, index = 0 }, render) {
  if (items.length <= PAGE) return items.length ? [element("h3", {}, title), render(items)] : [];
  const count = Math.ceil(items.length / PAGE);
  const page = view.pages.get(id) ?? Math.floor(Math.max(index, 0) / PAGE);
  const listed = items.slice(page * PAGE, (page + 1) * PAGE);
  /** @param {number} by */
  const turn = (by) => () => {
    view.pages.set(id, (page + by + count) % count);
    view.show();
  };
  const range = ` ${page * PAGE + 1} to ${page * PAGE + listed.length} of ${items.length} `;
  const turns = [button(`${id}-previous`, "Previous", turn(-1)), range, button(`${id}-next`, "Next", turn(1))];
  return [element("h3", {}, title), element("p", {}, ...turns), render(listed)];
}

/**
 * List nodes by name, each leading to its own panel.
 * @param {View} view
 * @param {{ id: string, title: string, items: Value[], index?: number }} list
 */
function nameList(view, list) {
  /** @param {Value} node */
  const link = (node) => button(`${list.id}-${node.id}`, node.name, () => view.select(node));
  return paged(view, list, (page) => element("p", { id: list.id }, ...page.map(link)));
}

/** @type {(view: View, steps: Step[]) => HTMLElement[]} */
function contributions(view, steps) {
  const { known, exact } = view;
  /** @type {(tag: "th" | "td", ...cells: (Node | string)[]) => HTMLTableRowElement} */
  const row = (tag, ...cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));
  /** @param {Step} step */
  const stepRow = ({ frame, source, target, upstream, local, contribution }) => {
    const total = readingAt(target.id, frame)?.slope ?? contribution;
    const product = `${spell(upstream, exact)} × ${spell(local, exact)}`;
    const numbers = frame <= known ? [product, spell(contribution, exact), spell(total, exact)] : ["not yet", "", ""];
    const from = button(`from-${frame}`, source.name, () => view.select(source));
    const step = button(`step-${frame}`, String(frame - frames[frame].phase.start), () => view.jump(frame));
    return Object.assign(row("td", from, ...numbers, step), { className: frame === view.frame ? "current" : "" });
  };
  const list = { id: "arrivals", title: "Contributions", items: steps, index: countBy(steps, known) - 1 };
  const head = row("th", "from", "slope × local", "adds", "total", "step");
  return paged(view, list, (page) => element("table", { id: list.id }, head, ...page.map(stepRow)));
}

/** @type {(view: View, node: Value, pass: Phase, steps: Step[]) => HTMLElement[]} */
function summary({ known, exact, jump }, node, { seed, forward }, steps) {
  const reading = readingAt(node.id, known);
  const [value, slope] = reading ? [spell(reading.value, exact), spell(reading.slope, exact)] : [];
  const [age, stage] = reading?.look.split(" ") ?? [];
  const [over, under] = forward ? [node, seed] : [seed, node];
  const before = ["stale", "fresh"].includes(age) ? " before the update" : "";
  const state = slope
    ? [" = ", element("span", { className: "result" }, slope), stage === "partial" ? " so far" : before]
    : [" is not reached yet"];
  const last = steps.at(-1);
  const finish = last && last.frame > known ? [" ", button("finish", "Finish it", () => jump(last.frame))] : [];
  const equals = [...new Set([node.name, node.formula].filter(Boolean)), value || "?"].join(" = ");
  return [
    element("p", { id: "value" }, equals, age === "stale" ? before : ""),
    element("p", { id: "slope" }, `∂${over.term}/∂${under.term}`, ...state, ...finish),
  ];
}

const { compare } = new Intl.Collator("en", { numeric: true });
/** @type {WeakMap<Value[], Value[]>} */
const sorted = new WeakMap();

/** @param {Value[]} members */
function inOrderOfName(members) {
  const found = sorted.get(members) ?? members.toSorted((a, b) => compare(a.name, b.name));
  sorted.set(members, found);
  return found;
}

/** @type {(view: View, node: Value) => HTMLElement[]} */
function details(view, node) {
  const { phase } = frames[view.frame];
  const pass = phase.forward && phase !== phases[0] ? phase : phases[1];
  const steps = node.arrivals.filter(({ frame }) => frames[frame].phase === pass);
  const operands = [...new Set(node.edges.map(({ operand }) => operand))];
  const members = inOrderOfName(membersOf.get(node.box) ?? []);
  const others = members.length > 1 ? members : [];
  return [
    element("h2", { id: "subject", tabIndex: -1 }, node.name),
    ...summary(view, node, pass, steps),
    ...contributions(view, steps),
    ...nameList(view, { id: "operands", title: "Made from", items: operands }),
    ...nameList(view, { id: "users", title: "Used by", items: pass.forward ? node.users : [] }),
    ...nameList(view, { id: "members", title: "In this box", items: others, index: members.indexOf(node) }),
  ];
}

/**
 * Find the nodes whose names hold `query`, the best first. Case, spaces and `][` do not matter.
 * @param {string} query
 */
export function search(query) {
  /** @param {string} name */
  const key = (name) =>
    name.normalize("NFKC").toLowerCase().replace(/\s/g, "").replaceAll("][", ",").replace(/[*×]/g, "·").replaceAll("−", "-");
  const wanted = key(query);
  /** @param {Value} node */
  const rank = ({ name }) => [name === query.trim(), key(name) === wanted, key(name).startsWith(wanted), true].indexOf(true);
  const ranks = Map.groupBy(nodes.filter(({ name }) => key(name).includes(wanted)), rank);
  return [0, 1, 2, 3].flatMap((place) => ranks.get(place) ?? []);
}

/**
 * Show the `found` nodes of a search, or else the `selected` node, or else no panel.
 * @param {View} view
 * @param {Value | undefined} selected
 * @param {Value[] | undefined} found
 */
export function fillPanel(view, selected, found) {
  const parts = selected && !found ? details(view, selected) : [];
  if (found?.length) parts.push(...nameList(view, { id: "found", title: "Found", items: found }));
  else if (found) parts.push(element("h3", {}, "No value has such a name."));
  byId("panel").hidden = !parts.length;
  byId("panel").classList.toggle("exact", view.exact);
  byId("details").replaceChildren(...parts);
}
