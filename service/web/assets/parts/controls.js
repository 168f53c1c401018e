// Buttons and forms that wait for their work, and show why it failed.
import { remove } from "./api.js";
import { fill, h } from "./dom.js";

const failure = document.querySelector("#failure");
let fieldCount = 0;

export const problemBox = () => h("div", { class: "problem", role: "alert" });

export function button(content, action, attributes = {}) {
  const element = h("button", { type: "button", click, ...attributes }, content);
  function click() {
    fill(failure);
    const dismiss = h("button", { click: () => fill(failure) }, "Dismiss");
    whileBusy(element, action).catch((error) => fill(failure, dismiss, error.message));
  }
  return element;
}

/** A button that asks first. `then` runs once `path` is deleted. */
export function deleteButton(path, name, consequence, then) {
  async function action() {
    if (!confirm(`Delete "${name}"? ${consequence}`)) return;
    await remove(path);
    await then();
  }
  return button("Delete", action, { "aria-label": `Delete ${name}` });
}

/** `action` gets the form's FormData. `beside` stands next to the submit button. */
export function form({ label, action, beside }, ...fields) {
  const problem = problemBox();
  const submitter = h("button", { class: "primary" }, label);
  const element = h("form", { submit }, fields, h("div", { class: "row" }, submitter, beside), problem);
  function submit(event) {
    event.preventDefault();
    fill(problem);
    whileBusy(submitter, () => action(new FormData(element))).catch((error) => {
      fill(problem, error.message);
      problem.scrollIntoView({ block: "nearest" });
    });
  }
  return element;
}

export function field(label, control, hint) {
  control.id = `field-${++fieldCount}`;
  const help = hint && h("small", { id: `${control.id}-hint` }, hint);
  if (help) control.setAttribute("aria-describedby", help.id);
  return h("div", { class: "field" }, h("label", { for: control.id }, label), control, help);
}

export const fields = (...content) => h("div", { class: "fields" }, content);
export const input = (name, attributes) => h("input", { name, autocomplete: "off", ...attributes });
export const numberInput = (name, attributes) => input(name, { type: "number", min: 1, ...attributes });
export const textBox = (name, attributes) => h("textarea", { name, rows: 3, spellcheck: "false", ...attributes });

/** `choices` are [value, text]. */
export const select = (name, choices, chosen) => h("select", { name }, options(choices, chosen));
export const options = (choices, chosen) =>
  choices.map(([value, text]) => h("option", { value, selected: value === chosen }, text));

/** The fields that are filled in, as an object, with those named in `numeric` as numbers. */
export function filledIn(data, ...numeric) {
  const entries = [...data].map(([name, text]) => [name, text.trim()]).filter(([, text]) => text);
  return Object.fromEntries(entries.map(([name, text]) => [name, numeric.includes(name) ? Number(text) : text]));
}

export function parsedJson(text, what) {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new Error(`${what} is not valid JSON: ${error.message}`);
  }
}

// A disabled button would lose the keyboard's focus.
async function whileBusy(element, action) {
  if (element.ariaBusy === "true") return;
  element.ariaBusy = "true";
  try {
    await action();
  } finally {
    element.ariaBusy = null;
  }
}
