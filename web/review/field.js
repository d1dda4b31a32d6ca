// The field view: whole fields of objects, whose classes are taught by clicks.

import { get, post } from "./server.js?token=TOKEN";
import { SlideCanvas } from "./slide_canvas.js?token=TOKEN";

const byId = (id) => document.getElementById(id);
const SETTLING_MILLISECONDS = 120;

let state = null;
let slide = 0;
let chosen = "";
let counts = {};
/** Classes that were added, and have no click yet. */
let unused = [];
let settling = 0;

const canvas = new SlideCanvas(byId("field"), {
  onClick: (place, event) => inTurn(() => click(place, event)),
  onMove: () => {
    clearTimeout(settling);
    settling = setTimeout(() => inTurn(showObjects, true), SETTLING_MILLISECONDS);
  },
  onError: (error) => tell("error", error.message),
});

function tell(kind, message) {
  for (const id of ["error", "notice"]) byId(id).hidden = id !== kind;
  if (kind) byId(kind).textContent = message;
}

// Actions run one after another, so that quick clicks reach the disk in their order.
let queue = Promise.resolve();
let waiting = 0;

function inTurn(action, keepsMessage = false) {
  waiting += 1;
  document.body.ariaBusy = "true";
  if (!keepsMessage) tell(null);
  queue = queue
    .then(action)
    .catch((error) => tell("error", error.message))
    .finally(() => {
      waiting -= 1;
      document.body.ariaBusy = String(waiting > 0);
    });
}

function clickableClasses() {
  const known = state.classes.filter((one) => one.is_clickable);
  return [...known, ...unused.map((text) => ({ text, colour: "#777", examples: 0 }))];
}

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function showClasses() {
  const total = Object.values(counts).reduce((sum, count) => sum + count, 0);
  const rows = clickableClasses().map(({ text, colour, examples }, index) => {
    const choice = element("input", { type: "radio", name: "class", checked: text === chosen });
    choice.addEventListener("change", () => inTurn(() => choose(text)));
    const swatch = element("span", { className: "swatch" });
    swatch.style.background = colour;
    const key = index < 9 ? element("kbd", {}, String(index + 1)) : "";
    const count = counts[text] ?? 0;
    const share = total > 0 ? ` (${((100 * count) / total).toFixed(1)}%)` : "";
    const cells = [element("label", {}, choice, swatch, text, " ", key), String(examples), `${count}${share}`];
    return element("tr", {}, ...cells.map((cell) => element("td", {}, cell)));
  });
  byId("classes").replaceChildren(...rows);
  const { right, clicks } = state.recent;
  const learning = state.is_learning
    ? "The classes now follow your clicks. About twenty of each, from several fields, give steady counts."
    : `Name at least ${state.fewest_examples} objects of each of two classes, and the others will follow.`;
  const record = clicks > 0 ? ` Of the last ${clicks} that you named, it already had ${right} right.` : "";
  byId("learning").textContent = learning + record;
}

function choose(text) {
  chosen = text;
  showClasses();
}

async function showObjects() {
  clearTimeout(settling);
  const objects = await get(`/slides/${slide}/objects`, canvas.window());
  canvas.showObjects(objects, new Map(state.classes.map(({ text, colour }) => [text, colour])));
}

// Counting a whole slide is slower than a click, so it runs beside them, and once more if they have gone on.
let isCounting = false;
let needsCounting = false;

async function showCounts() {
  needsCounting = true;
  if (isCounting) return;
  isCounting = true;
  byId("classes").ariaBusy = "true";
  try {
    while (needsCounting) {
      needsCounting = false;
      counts = await get(`/slides/${slide}/counts`);
      showClasses();
    }
  } catch (error) {
    tell("error", error.message);
  }
  isCounting = false;
  byId("classes").ariaBusy = "false";
}

async function take(newState) {
  state = newState;
  const known = (name) => state.classes.find(({ text }) => text.toLowerCase() === name.toLowerCase())?.text;
  unused = unused.filter((text) => !known(text));
  chosen = known(chosen) ?? chosen;
  // Undoing its last click leaves a class there to be used again.
  if (!known(chosen) && !unused.includes(chosen)) unused.push(chosen);
  showClasses();
  await showObjects();
  showCounts();
}

async function click({ x, y }, event) {
  const action = event.button === 2 || event.altKey ? "remove" : event.shiftKey ? "add" : "name";
  await take(await post(`/slides/${slide}/clicks`, { action, x, y, text: chosen }));
}

function turnTo(number) {
  slide = number;
  byId("slides").selectedIndex = number;
  canvas.showSlide(number, state.slides[number].bounds, state.slides[number].mpp, state.tile_pixels);
}

async function nextField() {
  canvas.showField(await post(`/slides/${slide}/next`));
  await showObjects();
}

async function openSlide(number) {
  turnTo(number);
  await nextField();
  showCounts();
}

async function undo() {
  const after = await post("/undo");
  const { slide: where, x, y } = after.undone;
  const { x1, y1, x2, y2 } = canvas.window();
  const isOutOfView = where !== slide || x < x1 || x > x2 || y < y1 || y > y2;
  if (where !== slide) turnTo(where);
  if (isOutOfView) canvas.moveTo({ x, y, zoom: canvas.view.zoom });
  await take(after);
}

function takeTypedName() {
  const name = byId("class-name").value.trim().replace(/\s+/g, " ");
  if (!name) throw new Error("Type the class's name first.");
  byId("class-name").value = "";
  byId("class-name").blur();
  return name;
}

async function addClass() {
  chosen = takeTypedName();
  await take(state);
}

async function renameClass() {
  const name = takeTypedName();
  const after = unused.includes(chosen) ? state : await post("/rename", [chosen, name]);
  unused = unused.filter((text) => text !== chosen);
  chosen = name;
  await take(after);
}

async function save() {
  const folder = await post("/save");
  tell("notice", `Saved. To use it on other slides: pathvg search --checkpoint ${folder}`);
}

async function finish() {
  await post("/finish");
  for (const control of document.querySelectorAll("button, input, select")) control.disabled = true;
  tell("notice", "Finished. The tables in the folder now follow your clicks, and you can close this page.");
}

function toggleOutlines() {
  canvas.showsOutlines = !canvas.showsOutlines;
  canvas.draw();
}

const KEYS = {
  u: () => inTurn(undo),
  n: () => inTurn(nextField),
  o: toggleOutlines,
  "+": () => canvas.zoomBy(1.5),
  "=": () => canvas.zoomBy(1.5),
  "-": () => canvas.zoomBy(1 / 1.5),
  arrowleft: () => canvas.pan(-200, 0),
  arrowright: () => canvas.pan(200, 0),
  arrowup: () => canvas.pan(0, -200),
  arrowdown: () => canvas.pan(0, 200),
};

document.addEventListener("keydown", (event) => {
  if (!state || event.ctrlKey || event.metaKey || event.target.matches("#class-name, select")) return;
  const numbered = /^[1-9]$/.test(event.key) && clickableClasses()[event.key - 1];
  const action = numbered ? () => inTurn(() => choose(numbered.text)) : KEYS[event.key.toLowerCase()];
  if (!action) return;
  event.preventDefault();
  action();
});

for (const [id, action] of Object.entries({ undo, next: nextField, save, finish, "rename-class": renameClass })) {
  byId(id).addEventListener("click", () => inTurn(action));
}
byId("class-form").addEventListener("submit", (event) => {
  event.preventDefault();
  inTurn(addClass);
});
byId("slides").addEventListener("change", ({ target }) => {
  target.blur();
  inTurn(() => openSlide(target.selectedIndex));
});

inTurn(async () => {
  state = await get("/state");
  byId("slides").append(...state.slides.map(({ name }) => element("option", {}, name)));
  chosen = clickableClasses()[0].text;
  await openSlide(0);
});
