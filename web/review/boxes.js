// A box is [x1, y1, x2, y2], in the slide's level-0 pixels.

export const width = ([x1, , x2]) => x2 - x1;
export const height = ([, y1, , y2]) => y2 - y1;
export const centre = ([x1, y1, x2, y2]) => [(x1 + x2) / 2, (y1 + y2) / 2];
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** The box, moved by whole pixels as far as `limits` allow. */
export function moved(box, dx, dy, limits) {
  const x = clamp(Math.round(dx), limits[0] - box[0], limits[2] - box[2]);
  const y = clamp(Math.round(dy), limits[1] - box[1], limits[3] - box[3]);
  return [box[0] + x, box[1] + y, box[2] + x, box[3] + y];
}

/** The box in whole pixels, with its corners in order and within `limits`. It is at least one pixel wide and high. */
export function tidied([ax, ay, bx, by], limits) {
  const x1 = clamp(Math.round(Math.min(ax, bx)), limits[0], limits[2] - 1);
  const y1 = clamp(Math.round(Math.min(ay, by)), limits[1], limits[3] - 1);
  const x2 = clamp(Math.round(Math.max(ax, bx)), x1 + 1, limits[2]);
  const y2 = clamp(Math.round(Math.max(ay, by)), y1 + 1, limits[3]);
  return [x1, y1, x2, y2];
}
