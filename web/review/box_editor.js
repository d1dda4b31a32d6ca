import { centre, height, moved, tidied, width } from "./boxes.js?token=TOKEN";

// Each handle names the coordinates of the box that it moves: an x, a y, or both.
const HANDLES = [
  { x: 0, y: 1 },
  { y: 1 },
  { x: 2, y: 1 },
  { x: 2 },
  { x: 2, y: 3 },
  { y: 3 },
  { x: 0, y: 3 },
  { x: 0 },
];
// A pointer that moves by fewer screen pixels than this makes a click, and not a drag.
const SHORTEST_DRAG = 4;
const KEY_STEPS_ACROSS = 100;

/** Lets the pointer and the arrow keys change a box on a view. */
export class BoxEditor {
  #view;
  #listeners;
  #box = [0, 0, 1, 1];
  #handleOf = new Map();
  #body;
  #drag;

  /** `listeners` has changed(box), and clicked(point). */
  constructor(view, listeners) {
    this.#view = view;
    this.#listeners = listeners;
    view.svg.addEventListener("pointerdown", (event) => this.#press(event));
    view.svg.addEventListener("pointermove", (event) => this.#move(event));
    view.svg.addEventListener("pointerup", () => this.#release());
    view.svg.addEventListener("pointercancel", () => this.endDrag());
  }

  get box() {
    return this.#box;
  }

  set box(box) {
    this.#box = box;
    this.#body = this.#view.markBox("box", box);
    const [middleX, middleY] = centre(box);
    for (const [index, handle] of HANDLES.entries()) {
      const point = [box[handle.x] ?? middleX, box[handle.y] ?? middleY];
      this.#handleOf.set(this.#view.markPoint(`handle ${index}`, "handle", point), handle);
    }
    this.#listeners.changed(box);
  }

  /** Moves the box by a step in a direction, or if `resizes`, only its lower right corner. */
  nudge(across, down, resizes) {
    const limits = this.#view.extent;
    const step = Math.ceil(Math.max(width(limits), height(limits)) / KEY_STEPS_ACROSS);
    const [x1, y1, x2, y2] = this.#box;
    const corner = [Math.max(x2 + across * step, x1), Math.max(y2 + down * step, y1)];
    this.box = resizes ? tidied([x1, y1, ...corner], limits) : moved(this.#box, across * step, down * step, limits);
  }

  endDrag() {
    this.#drag = undefined;
  }

  #press(event) {
    if (event.button !== 0) return;
    this.#view.svg.setPointerCapture(event.pointerId);
    this.#drag = { press: event, from: this.#view.pointOf(event), target: event.target, box: this.#box };
  }

  #move(event) {
    const drag = this.#drag;
    if (!drag) return;
    drag.hasMoved ||=
      Math.hypot(event.clientX - drag.press.clientX, event.clientY - drag.press.clientY) >= SHORTEST_DRAG;
    if (!drag.hasMoved) return;
    const [x, y] = this.#view.pointOf(event);
    const handle = this.#handleOf.get(drag.target);
    const limits = this.#view.extent;
    if (handle) {
      const corners = drag.box.map((value, index) => (index === handle.x ? x : index === handle.y ? y : value));
      this.box = tidied(corners, limits);
    } else if (drag.target === this.#body && !drag.press.shiftKey) {
      this.box = moved(drag.box, x - drag.from[0], y - drag.from[1], limits);
    } else {
      this.box = tidied([...drag.from, x, y], limits);
    }
  }

  #release() {
    if (this.#drag && !this.#drag.hasMoved) this.#listeners.clicked(this.#drag.from);
    this.endDrag();
  }
}
