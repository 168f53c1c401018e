// The variables of a design or a study, and points in them.
import { h } from "./dom.js";
import { count, shown } from "./format.js";
import { facts, paragraph } from "./page.js";
import { table } from "./tables.js";

const MOST_COLUMNS = 12;
const MOST_ITEMS_IN_A_CELL = 30;

/** [name, description], where a description is as in a space file. */
function variablesOf({ space, bounds, integrality }) {
  if (space) return Object.entries(space).filter(([name]) => name !== "$version");
  return bounds.map(([low, high], index) => [
    `x${index + 1}`,
    { low, high, type: integrality?.[index] ? "integer" : "real" },
  ]);
}

function kindAndValues(variable) {
  if (typeof variable !== "object") return ["fixed", shown(variable)];
  if (variable.choices) return ["category", variable.choices.join(", ")];
  const [low, high] = Array.isArray(variable) ? variable : [variable.low, variable.high];
  return [
    `${variable.type ?? "real"}${variable.log ? ", logarithmic" : ""}`,
    `${shown(low, 10)} to ${shown(high, 10)}`,
  ];
}

export function spaceTable(owner) {
  if (owner.permutation) return paragraph(`The orders of ${count(owner.permutation)} items.`);
  const columns = [
    ["Variable", ([name]) => name, "prose"],
    ["Kind", ([, kind]) => kind],
    ["Values", ([, , values]) => values, "prose"],
  ];
  const rows = variablesOf(owner).map(([name, variable]) => [name, ...kindAndValues(variable)]);
  return table("Variables", columns, rows, "short");
}

/** With every digit, since it may be copied. */
export function pointFacts(study, x) {
  if (study.permutation) return h("p", { class: "order" }, x.join(" "));
  return facts(variablesOf(study).map(([name], index) => [name, String(Array.isArray(x) ? x[index] : x[name])]));
}

/** For a table whose items have a point `x`. */
export function pointColumns(study) {
  if (study.permutation) {
    return [
      ["Order", ({ x }) => x.slice(0, MOST_ITEMS_IN_A_CELL).join(" ") + (x.length > MOST_ITEMS_IN_A_CELL ? " …" : "")],
    ];
  }
  const variables = variablesOf(study);
  const columns = variables
    .slice(0, MOST_COLUMNS)
    .map(([name], index) => [name, ({ x }) => shown(Array.isArray(x) ? x[index] : x[name]), "number"]);
  return variables.length > MOST_COLUMNS
    ? [...columns, [`${count(variables.length - MOST_COLUMNS)} more`, () => "…"]]
    : columns;
}

/** For a table whose items have a `value`. */
export function valueColumns({ n_objectives }) {
  if (n_objectives === 1) return [["Value", ({ value }) => shown(value), "number"]];
  return Array.from({ length: n_objectives }, (_, index) => [
    `Objective ${index + 1}`,
    ({ value }) => shown(value?.[index]),
    "number",
  ]);
}
