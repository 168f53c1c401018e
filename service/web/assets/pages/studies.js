import { h } from "../parts/dom.js";
import { count, shown, time } from "../parts/format.js";
import { badge, heading, link, paragraph, progress, row, section, show } from "../parts/page.js";
import { newStudyLoop } from "../parts/snippets.js";
import { liveTable } from "../parts/tables.js";

const COLUMNS = [
  ["Name", ({ id, name }) => link(`/studies/${id}`, name ?? `Study ${id}`), "prose"],
  ["State", ({ state }) => badge(state)],
  ["Results", ({ told, budget }) => row(progress(told, budget, "Budget spent"), `${count(told)} of ${count(budget)}`)],
  ["Best value", bestOf, "number"],
  ["Variables", ({ variables }) => count(variables), "number"],
  ["Created", ({ created_at }) => time(created_at), "number"],
];

function bestOf({ best, n_objectives }) {
  if (n_objectives > 1) return `${n_objectives} objectives`;
  return shown(best?.value) + (best?.max_violation > 0 ? " (infeasible)" : "");
}

show(() => {
  const nothing = [
    "No studies yet. ",
    link("/", "Design an optimiser"),
    " and start one from it, or use the commands below.",
  ];
  return [
    heading("Studies", "In a study the service proposes points, and you report their values."),
    h("section", {}, liveTable({ label: "Studies", path: "/v1/studies", columns: COLUMNS, nothing }).element),
    section(
      "Start without samples",
      paragraph(
        "Bounds and a budget are enough. The API also takes ",
        link("/docs#create_study", "named variables, orders and several objectives"),
        ".",
      ),
      newStudyLoop({
        bounds: [
          [-5, 5],
          [-5, 5],
        ],
        budget: 100,
      }),
    ),
  ];
});
