// All that the page asks of pathvg review.

const token = new URLSearchParams(location.search).get("token");

async function request(path, parameters = {}, options = {}) {
  let response;
  try {
    response = await fetch(`${path}?${new URLSearchParams({ ...parameters, token })}`, options);
  } catch {
    throw new Error(
      "pathvg review does not answer. Your earlier decisions are saved. Start it again, and open its new address.",
    );
  }
  if (!response.ok) throw new Error(await response.text());
  return response;
}

export async function get(path, parameters = {}) {
  return (await request(path, parameters)).json();
}

export async function post(path, body = {}) {
  const options = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  return (await request(path, {}, options)).json();
}

export async function bitmap(path) {
  return createImageBitmap(await (await request(path)).blob());
}

// Tissue stays out of the browser's cache on disk, so the latest pictures are kept here.
const PICTURES_KEPT = 12;
const pictures = new Map();

async function loadPicture(path, parameters) {
  const image = new Image();
  image.src = URL.createObjectURL(await (await request(path, parameters)).blob());
  await image.decode();
  return image.src;
}

/** Resolves to the address of a picture that is ready to show. `key` is the same for the same picture. */
export function picture(key, path, parameters) {
  const loading = pictures.get(key) ?? loadPicture(path, parameters);
  pictures.delete(key);
  pictures.set(key, loading);
  loading.catch(() => pictures.delete(key));
  if (pictures.size > PICTURES_KEPT) {
    const [oldestKey, oldest] = pictures.entries().next().value;
    pictures.delete(oldestKey);
    oldest.then(URL.revokeObjectURL, () => {});
  }
  return loading;
}
