// Zoom and pan. Until the viewer takes over, a graph too large to read is followed up close.

import { byId, clamp, setPressed } from "./dom.js";
import { recording } from "./timeline.js";

// Scales, for text of the usual size. They grow with the page's text, as in full screen.
const [USUAL_TEXT, LEGIBLE, LARGEST_FIT, LARGEST_ZOOM] = [14, 0.85, 1.6, 4];
const [MARGIN, SMALLEST_DRAG] = [10, 5];

const stage = byId("stage");
const camera = {
  x: 0,
  y: 0,
  scale: 1,
  /** @type {"follow" | "fit" | "manual"} */
  mode: "follow",
  /** @type {SVGGraphicsElement[]} What to keep in sight, with the most wanted last. */
  wanted: [],
};

const textScale = () => parseFloat(getComputedStyle(document.body).fontSize) / USUAL_TEXT;

function fitScale() {
  const across = (stage.clientWidth - 2 * MARGIN) / recording.width;
  const down = (stage.clientHeight - 2 * MARGIN) / recording.height;
  return clamp(Math.min(across, down), 0.001, LARGEST_FIT * textScale());
}

/** @type {(x: number, y: number, glide: boolean) => void} */
function moveCamera(x, y, glide) {
  Object.assign(camera, { x, y });
  byId("world").classList.toggle("glide", glide);
  byId("world").style.transform = `translate(${x}px, ${y}px) scale(${camera.scale})`;
  setPressed("fit", camera.mode === "fit");
}

/**
 * Along one axis, find an offset that keeps in sight as many of the last `spans` as there is room for.
 * @type {(offset: number, room: number, whole: number, spans: number[][]) => number}
 */
function offsetFor(offset, room, whole, spans) {
  const { scale } = camera;
  if (whole * scale <= room) return (room - whole * scale) / 2;
  for (let first = 0; first < spans.length; first++) {
    const ends = spans.slice(first).flat();
    const [start, end] = [Math.min(...ends) * scale - MARGIN, Math.max(...ends) * scale + MARGIN];
    if (end - start > room && first < spans.length - 1) continue;
    if (offset + start < 0 || offset + end > room) offset = (room - start - end) / 2;
    break;
  }
  return clamp(offset, room - whole * scale - MARGIN, MARGIN);
}

/**
 * @param {SVGGraphicsElement[]} wanted
 * @param {boolean} glide
 */
export function lookAt(wanted, glide = true) {
  camera.wanted = wanted;
  if (camera.mode !== "manual") {
    const tooSmall = camera.mode === "follow" && fitScale() < LEGIBLE * textScale();
    camera.scale = tooSmall ? textScale() : fitScale();
  }
  const places = wanted.map((shape) => shape.getBBox());
  moveCamera(
    offsetFor(camera.x, stage.clientWidth, recording.width, places.map((p) => [p.x, p.x + p.width])),
    offsetFor(camera.y, stage.clientHeight, recording.height, places.map((p) => [p.y, p.y + p.height])),
    glide,
  );
}

// A notebook may load the page before it gives the frame a size.
new ResizeObserver(() => lookAt(camera.wanted, false)).observe(stage);

/** Show the whole graph, or go back to following the steps. */
export function toggleFit() {
  camera.mode = camera.mode === "fit" ? "follow" : "fit";
  lookAt(camera.wanted);
}

/**
 * Zoom about a point of the stage.
 * @param {number} factor
 */
export function zoom(factor, x = stage.clientWidth / 2, y = stage.clientHeight / 2) {
  const scale = clamp(camera.scale * factor, fitScale() / 2, LARGEST_ZOOM * textScale());
  const change = scale / camera.scale;
  Object.assign(camera, { scale, mode: "manual" });
  moveCamera(x - (x - camera.x) * change, y - (y - camera.y) * change, false);
}

/** @param {MouseEvent} event */
function onStage(event) {
  const { left, top } = stage.getBoundingClientRect();
  return { x: event.clientX - left, y: event.clientY - top };
}

stage.addEventListener("wheel", (event) => {
  // In a notebook, the plain wheel has to go on scrolling the page.
  if (!event.ctrlKey && !event.metaKey && parent !== window && !document.fullscreenElement) return;
  event.preventDefault();
  const { x, y } = onStage(event);
  zoom(Math.exp(-clamp(event.deltaY, -25, 25) / 150), x, y);
}, { passive: false });

/** @type {Map<number, { x: number, y: number }>} Where the mouse or each finger holds the picture. */
const grips = new Map();
let dragged = false;

/** Tell whether the last press moved the picture, and so was no click. */
export const wasDragged = () => dragged;

stage.onpointerdown = (event) => {
  if (event.isPrimary) grips.clear();
  grips.set(event.pointerId, onStage(event));
  dragged = grips.size > 1;
};
stage.onpointerup = stage.onpointercancel = (event) => grips.delete(event.pointerId);
stage.onpointermove = (event) => {
  const [from, to] = [grips.get(event.pointerId), onStage(event)];
  if (!from || !event.buttons) return;
  dragged ||= Math.hypot(to.x - from.x, to.y - from.y) > SMALLEST_DRAG;
  if (!dragged) return;
  stage.setPointerCapture(event.pointerId);
  grips.set(event.pointerId, to);
  const other = [...grips.values()].find((grip) => grip !== to);
  if (other) {
    /** @param {{ x: number, y: number }} point */
    const reach = ({ x, y }) => Math.hypot(x - other.x, y - other.y) || 1;
    zoom(reach(to) / reach(from), (from.x + other.x) / 2, (from.y + other.y) / 2);
  }
  moveCamera(camera.x + (to.x - from.x) / grips.size, camera.y + (to.y - from.y) / grips.size, false);
};
