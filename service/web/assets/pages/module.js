import { get } from "../parts/api.js";
import { h } from "../parts/dom.js";
import { shown, words } from "../parts/format.js";
import { moduleTile, modulesByName, tilesByType } from "../parts/modules.js";
import { code, facts, heading, pageId, paragraph, prose, section, show } from "../parts/page.js";
import { table } from "../parts/tables.js";

const PARAMETER_COLUMNS = [
  ["Name", ({ name }) => code(name)],
  ["Values", ({ options, low, high }) => options?.join(", ") ?? `${shown(low)} to ${shown(high)}`, "prose"],
  ["Default", (parameter) => (parameter.default === null ? "drawn for each generation" : shown(parameter.default))],
];

show(async () => {
  const module = await get(`/v1/modules/${pageId}`);
  const catalogue = await modulesByName(module.target);
  const [members, successors] = [module.members, module.successors].map((names) =>
    names.map((name) => catalogue.get(name)),
  );
  const about = facts([
    ["Source", module.source || null],
    ["Type", words(module.type)],
    ["Target", module.target],
    ["Role in the grammar", module.role && words(module.role)],
    ["Steered during a run", module.controllable ? "yes" : "no"],
    ["Id", module.id],
  ]);
  return [
    heading(module.name, prose(module.summary)),
    section("About", about),
    section(
      "Parameters",
      module.parameters.length ? table("Parameters", PARAMETER_COLUMNS, module.parameters) : paragraph("It has none."),
    ),
    members.length > 0 && section("Members", h("div", { class: "tiles" }, members.map(moduleTile))),
    successors.length > 0 && section("May be followed by", tilesByType(successors, moduleTile)),
  ];
});
