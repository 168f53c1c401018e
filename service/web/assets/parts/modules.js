// Modules and workflows as the pages draw them.
import { get } from "./api.js";
import { h } from "./dom.js";
import { capitalised, words } from "./format.js";
import { link, prose } from "./page.js";

export const moduleAddress = (name) => `/catalogue/${encodeURIComponent(name)}`;
export const nameOf = (item) => item.name ?? item;
export const moduleTile = (module) => link(moduleAddress(module.name), tileText(module));
export const tileText = ({ name, summary }) => [h("span", {}, breakable(name)), " ", h("small", {}, prose(summary))];
const breakable = (name) => name.split("+").map((part, index) => [index > 0 && [h("wbr"), "+"], part]);

/** A name stands for itself, and a module with pinned parameters is JSON. */
export function workflowAddress(items) {
  const pairs = items.map((item) => ["m", typeof item === "string" ? item : JSON.stringify(item)]);
  return `/workflow${pairs.length ? "?" : ""}${new URLSearchParams(pairs)}`;
}

export async function modulesByName(target) {
  const { items } = await get("/v1/modules", { target });
  return new Map(items.map((module) => [module.name, module]));
}

export function tilesByType(modules, tile) {
  const types = [...new Set(modules.map(({ type }) => type))].sort((one, other) => (one === "end") - (other === "end"));
  return types.map((type) => [
    h("h3", {}, capitalised(words(type))),
    h("div", { class: "tiles" }, modules.filter((module) => module.type === type).map(tile)),
  ]);
}

/** With `isOpen`, the items are the start of a workflow, and a gap marks the place of the next. */
export function workflowTree(items, catalogue, isOpen = false) {
  const trunk = [];
  const branches = [[]];
  for (const item of items) {
    const module = catalogue.get(nameOf(item));
    if (module?.type === "end") branches.push([]);
    else (["initialisation", "niching"].includes(module?.type) ? trunk : branches.at(-1)).push(box(item, module));
  }
  if (isOpen) (items.length ? branches.at(-1) : trunk).push(h("span", { class: "gap" }, h("small", {}, "next"), "…"));
  const limbs = branches
    .filter((boxes) => boxes.length)
    .map((boxes, index) => h("li", { class: `colour${index}` }, h("b", {}, `Branch ${index + 1}`), chain(boxes)));
  return h("div", { class: "tree" }, chain(trunk), h("ul", {}, limbs));
}

function box(item, module) {
  const pinned = Object.entries(item.parameters ?? {}).map(([name, value]) => `${name}=${value}`);
  const text = pinned.length ? `${item.name}(${pinned.join(", ")})` : nameOf(item);
  const type = h("small", {}, words(module?.type ?? "unknown"));
  return h("span", { title: module?.summary }, link(moduleAddress(nameOf(item)), type, text));
}

function chain(boxes) {
  const arrow = () => h("i", { "aria-hidden": "true" }, "→");
  return h(
    "div",
    { class: "chain" },
    boxes.map((each, index) => [index > 0 && arrow(), each]),
  );
}
