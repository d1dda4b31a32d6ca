// A slide on a canvas that can be moved and zoomed, with objects drawn over it.

import { bitmap } from "./server.js?token=TOKEN";

const TILES_KEPT = 200;
const MOST_ZOOM = 8;
const DRAG_PIXELS = 4;

export class SlideCanvas {
  /** The middle of the view in level-0 pixels, and the screen's pixels for each of those. */
  view = { x: 0, y: 0, zoom: 1 };
  showsOutlines = true;
  #objects = [];
  #colours = new Map();
  #tiles = new Map();
  #slide = null;
  #isDrawPending = false;

  /** `onClick` gets a place on the slide and the event, and `onMove` is called whenever the view changes. */
  constructor(canvas, { onClick, onMove, onError }) {
    this.canvas = canvas;
    this.onMove = onMove;
    this.onError = onError;
    this.#followPointer(onClick);
    canvas.addEventListener("contextmenu", (event) => event.preventDefault());
    canvas.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    new ResizeObserver(() => this.#slide && this.moveTo(this.view)).observe(canvas);
  }

  showSlide(number, bounds, mpp, tilePixels) {
    this.#slide = { number, bounds, mpp, tilePixels };
    this.#objects = [];
  }

  showObjects(objects, colours) {
    this.#objects = objects.map((object) => ({ ...object, path: pathOf(object.rings) }));
    this.#colours = colours;
    this.draw();
  }

  /** What is in view, as x1, y1, x2 and y2 on the slide. */
  window() {
    const { x, y, zoom } = this.view;
    const [across, down] = [this.canvas.clientWidth / zoom / 2, this.canvas.clientHeight / zoom / 2];
    return { x1: x - across, y1: y - down, x2: x + across, y2: y + down };
  }

  showField({ x, y, side }) {
    this.moveTo({ x, y, zoom: Math.min(this.canvas.clientWidth, this.canvas.clientHeight) / side });
  }

  moveTo({ x, y, zoom }) {
    const [x1, y1, x2, y2] = this.#slide.bounds;
    const whole = Math.min(this.canvas.clientWidth / (x2 - x1), this.canvas.clientHeight / (y2 - y1), 1);
    this.view = { x: clamp(x, x1, x2), y: clamp(y, y1, y2), zoom: clamp(zoom, whole, MOST_ZOOM) };
    this.canvas.dataset.view = JSON.stringify(this.view);
    this.draw();
    this.onMove();
  }

  /** Moves by a number of the screen's pixels. */
  pan(across, down) {
    const { x, y, zoom } = this.view;
    this.moveTo({ x: x + across / zoom, y: y + down / zoom, zoom });
  }

  /** `place` stays where it is on the screen. */
  zoomBy(factor, place = this.view) {
    const { x, y, zoom } = this.view;
    const ratio = zoom / Math.min(zoom * factor, MOST_ZOOM);
    this.moveTo({ x: place.x + (x - place.x) * ratio, y: place.y + (y - place.y) * ratio, zoom: zoom / ratio });
  }

  draw() {
    if (this.#isDrawPending) return;
    this.#isDrawPending = true;
    requestAnimationFrame(() => {
      this.#isDrawPending = false;
      this.#paint();
    });
  }

  #placeOf(event) {
    const { x1, y1 } = this.window();
    return { x: x1 + event.offsetX / this.view.zoom, y: y1 + event.offsetY / this.view.zoom };
  }

  #wheel(event) {
    event.preventDefault();
    this.zoomBy(Math.exp(-clamp(event.deltaY, -100, 100) / 400), this.#placeOf(event));
  }

  #followPointer(onClick) {
    let press = null;
    this.canvas.addEventListener("pointerdown", (event) => {
      this.canvas.setPointerCapture(event.pointerId);
      press = { x: event.clientX, y: event.clientY, isDrag: false };
    });
    this.canvas.addEventListener("pointermove", (event) => {
      if (!press) return;
      const [across, down] = [press.x - event.clientX, press.y - event.clientY];
      if (!press.isDrag && Math.hypot(across, down) < DRAG_PIXELS) return;
      press = { x: event.clientX, y: event.clientY, isDrag: true };
      this.pan(across, down);
    });
    this.canvas.addEventListener("pointerup", (event) => {
      if (press && !press.isDrag) onClick(this.#placeOf(event), event);
      press = null;
    });
  }

  /** The tile's picture if it has arrived. Otherwise it is asked for, unless `onlyIfKept`. */
  #tile(level, column, row, onlyIfKept) {
    const path = `/slides/${this.#slide.number}/tiles/${level}/${column}/${row}.jpg`;
    const kept = this.#tiles.get(path);
    if (kept || onlyIfKept) return kept?.picture;
    const tile = { picture: null };
    this.#tiles.set(path, tile);
    if (this.#tiles.size > TILES_KEPT) this.#tiles.delete(this.#tiles.keys().next().value);
    bitmap(path).then((picture) => {
      tile.picture = picture;
      this.draw();
    }, this.onError);
    return null;
  }

  /** Returns whether every tile was there. */
  #paintTiles(context, level, onlyIfKept) {
    const [left, top, right, bottom] = this.#slide.bounds;
    const side = this.#slide.tilePixels * 2 ** level;
    const { x1, y1, x2, y2 } = this.window();
    let isWhole = true;
    for (let row = Math.max(0, Math.floor((y1 - top) / side)); top + row * side < Math.min(y2, bottom); row++) {
      for (let col = Math.max(0, Math.floor((x1 - left) / side)); left + col * side < Math.min(x2, right); col++) {
        const picture = this.#tile(level, col, row, onlyIfKept);
        // Half a pixel of overlap hides the seams that rounding would leave.
        const drawn = side + 0.5 / this.view.zoom;
        if (picture) context.drawImage(picture, left + col * side, top + row * side, drawn, drawn);
        else isWhole = false;
      }
    }
    return isWhole;
  }

  #paintObjects(context) {
    const pixel = 1 / this.view.zoom;
    const isFar = this.view.zoom < 0.2;
    for (const { x, y, text, clicked, path } of this.#objects) {
      context.strokeStyle = context.fillStyle = this.#colours.get(text) ?? "#777";
      context.lineWidth = (clicked ? 3 : 1.5) * pixel;
      context.setLineDash(text ? [] : [3 * pixel, 3 * pixel]);
      if (path) context.stroke(path);
      const radius = (isFar && !clicked ? 1 : 3) * pixel;
      if (text && (clicked || !path)) context.fillRect(x - radius, y - radius, 2 * radius, 2 * radius);
    }
  }

  #paintScaleBar(context) {
    if (!this.#slide.mpp) return;
    const microns = 10 ** Math.floor(Math.log10((250 * this.#slide.mpp) / this.view.zoom));
    const length = (microns / this.#slide.mpp) * this.view.zoom;
    const base = this.canvas.clientHeight;
    context.fillStyle = "#fffd";
    context.fillRect(0, base - 36, Math.max(length, 60) + 16, 36);
    context.fillStyle = "#000";
    context.fillRect(8, base - 10, length, 3);
    context.font = "13px system-ui";
    context.fillText(microns < 1000 ? `${microns} µm` : `${microns / 1000} mm`, 8, base - 17);
  }

  #paint() {
    if (!this.#slide) return;
    this.canvas.width = this.canvas.clientWidth * devicePixelRatio;
    this.canvas.height = this.canvas.clientHeight * devicePixelRatio;
    const context = this.canvas.getContext("2d");
    context.scale(devicePixelRatio, devicePixelRatio);
    context.save();
    context.scale(this.view.zoom, this.view.zoom);
    context.translate(-this.window().x1, -this.window().y1);
    const level = clamp(Math.round(-Math.log2(this.view.zoom * devicePixelRatio)), 0, 10);
    // Coarser tiles that are at hand stand in until the right ones come.
    for (const coarser of [level + 2, level + 1]) this.#paintTiles(context, coarser, true);
    this.canvas.dataset.whole = this.#paintTiles(context, level, false);
    if (this.showsOutlines) this.#paintObjects(context);
    context.restore();
    this.#paintScaleBar(context);
  }
}

function clamp(value, low, high) {
  return Math.min(Math.max(value, low), high);
}

/** Each ring is a flat list of x and y. Null for an object that is shown as a dot. */
function pathOf(rings) {
  if (rings.length === 0) return null;
  const path = new Path2D();
  for (const ring of rings) {
    path.moveTo(ring[0], ring[1]);
    for (let i = 2; i < ring.length; i += 2) path.lineTo(ring[i], ring[i + 1]);
    path.closePath();
  }
  return path;
}
