import { centre, height, width } from "./boxes.js?token=TOKEN";

/** A picture of a part of the slide, with marks that are given in the slide's own coordinates. */
export class View {
  #image;
  #marks = new Map();

  constructor(svg) {
    this.svg = svg;
    this.extent = [0, 0, 1, 1];
    this.#image = this.#add("image");
    this.#image.setAttribute("preserveAspectRatio", "none");
  }

  #add(tag) {
    return this.svg.appendChild(document.createElementNS(this.svg.namespaceURI, tag));
  }

  /** Without an address, the view is blank, so that no other region's tissue can be taken for this one's. */
  show(address, extent) {
    this.extent = extent;
    this.svg.setAttribute("viewBox", `0 0 ${width(extent)} ${height(extent)}`);
    this.#image.setAttribute("width", width(extent));
    this.#image.setAttribute("height", height(extent));
    if (address) this.#image.setAttribute("href", address);
    else this.#image.removeAttribute("href");
  }

  /** Draws the mark of this name, or redraws it, and returns its element. Later marks lie on top. */
  #mark(name, style, path) {
    if (!this.#marks.has(name)) this.#marks.set(name, this.#add("path"));
    const mark = this.#marks.get(name);
    mark.setAttribute("class", style);
    mark.setAttribute("d", path);
    return mark;
  }

  // Marks are drawn from the picture's corner, since SVG's single precision is too coarse far out on a slide.
  #local([x, y]) {
    return [x - this.extent[0], y - this.extent[1]];
  }

  markBox(style, box) {
    const [x, y] = this.#local(box);
    const path = `M${x} ${y}h${width(box)}v${height(box)}H${x}z`;
    this.#mark(`${style} shadow`, "shadow", path);
    return this.#mark(style, style, path);
  }

  markPoint(name, style, point) {
    return this.#mark(name, style, `M${this.#local(point).join(" ")}h0.001`);
  }

  /** Lines through the box's centre show where it is even if it is smaller than a pixel. */
  markCrosshair(box) {
    const [x, y] = this.#local(centre(box));
    this.#mark("crosshair", "crosshair", `M${x} 0v${height(this.extent)}M0 ${y}h${width(this.extent)}`);
  }

  /** Where on the slide a pointer event is. */
  pointOf(event) {
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(this.svg.getScreenCTM().inverse());
    return [x + this.extent[0], y + this.extent[1]];
  }
}
