import { get, post } from "../parts/api.js";
import { deleteButton, field, fields, filledIn, form, input, numberInput, select } from "../parts/controls.js";
import { h } from "../parts/dom.js";
import { featureSummary } from "../parts/features.js";
import { count, plural, time } from "../parts/format.js";
import { moduleTile, modulesByName, nameOf, workflowAddress, workflowTree } from "../parts/modules.js";
import { cards, download, folded, heading, link, notes, pageId, paragraph, section, show } from "../parts/page.js";
import { newStudyLoop } from "../parts/snippets.js";
import { spaceTable } from "../parts/spaces.js";

const path = `/v1/designs/${pageId}`;

show(async () => {
  const [design, catalogue] = await Promise.all([get(path), modulesByName("designer")]);
  const name = design.name ?? `Design ${design.id}`;
  return [
    heading(
      name,
      `Designed on ${time(design.created_at)} by the model ${design.model}.`,
      download(path, `design-${design.id}.json`, "Download"),
      deleteButton(path, name, "Its samples go with it. Its studies go on.", () => location.assign("/")),
    ),
    cards([
      [design.maximize ? "Maximises" : "Minimises", design.objective ?? "the value"],
      ["Variables", count(design.variables)],
      ["Samples", count(design.sample_count)],
      ["Budget", count(design.budget)],
      ["Workers", design.workers > 1 ? count(design.workers) : null],
      ["Noisy", design.noisy ? "yes" : null],
    ]),
    section("Your optimiser", optimiser(design, catalogue)),
    h(
      "div",
      { class: "columns" },
      section(
        "What was read",
        design.notes.length ? notes(design.notes) : paragraph("Every sample was used as given."),
      ),
      section("Search space", spaceTable(design)),
    ),
    section(
      "Start a study",
      studyForm(design),
      folded("From a shell, with curl and jq", newStudyLoop({ design_id: design.id })),
    ),
    section("Landscape features", featureSummary(design.features)),
  ];
});

function optimiser({ workflow, controlled }, catalogue) {
  const used = [...new Set(workflow.modules.map(nameOf))].map((name) => catalogue.get(name));
  return [
    paragraph(
      "Each branch is one way to search. ",
      controlled && "During a run, a second agent steers them. ",
      link(workflowAddress(workflow.modules), "Edit a copy"),
    ),
    workflowTree(workflow.modules, catalogue),
    folded(
      "What each module does",
      h("div", { class: "tiles" }, used.filter((each) => each && each.type !== "end").map(moduleTile)),
    ),
  ];
}

function studyForm(design) {
  async function action(data) {
    const { start, ...request } = filledIn(data, "budget", "seed");
    const study = await post("/v1/studies", { ...request, design_id: design.id, ...(!start && { samples: null }) });
    location.assign(`/studies/${study.id}`);
  }
  return form(
    { label: "Start the study", action },
    fields(
      field("Name", input("name", { value: design.name, maxlength: 200 })),
      field("Budget", numberInput("budget", { value: design.budget })),
      field(
        "Start",
        select("start", [
          ["samples", `From the ${plural(design.sample_count, "sample")}`],
          ["", "Without the samples"],
        ]),
      ),
      field("Seed", numberInput("seed", { min: 0, placeholder: "Random" })),
    ),
  );
}
