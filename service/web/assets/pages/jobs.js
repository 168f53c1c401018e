import { get, post } from "../parts/api.js";
import {
  field,
  fields,
  filledIn,
  form,
  input,
  numberInput,
  options,
  parsedJson,
  select,
  textBox,
} from "../parts/controls.js";
import { fill, h } from "../parts/dom.js";
import { count, shown, time } from "../parts/format.js";
import { badge, folded, heading, link, progress, row, section, show } from "../parts/page.js";
import { liveTable } from "../parts/tables.js";
import { allModels, jobButton, jobName, modelName } from "../parts/training.js";

const PATH = "/v1/training-jobs";

show(async () => {
  const columns = [
    ["Name", (job) => link(`/training/${job.id}`, jobName(job)), "prose"],
    ["Target", ({ target }) => target],
    ["Status", ({ status }) => badge(status)],
    [
      "Iterations",
      ({ iteration, recipe }) =>
        row(
          progress(iteration, recipe.iterations, "Iterations done"),
          `${count(iteration)} of ${count(recipe.iterations)}`,
        ),
    ],
    ["Score", ({ validation_score }) => shown(validation_score, 4), "number"],
    ["Default's", ({ default_score }) => shown(default_score, 4), "number"],
    ["Created", ({ created_at }) => time(created_at), "number"],
    ["Actions", (job) => jobButton(job, jobs.refresh), "number"],
  ];
  const nothing = "No jobs yet. The shipped models need no training; a job fits one to your kind of problem.";
  const jobs = liveTable({ label: "Training jobs", path: PATH, columns, nothing });
  const newJob = await Promise.all([get("/v1/training-options"), allModels()]).then(
    ([offers, models]) => jobForm(offers, models),
    (error) => h("div", { class: "problem", role: "alert" }, error.message),
  );
  return [
    heading("Training", [
      "A job gives a new ",
      link("/models", "model"),
      ", which is used only once you name or promote it.",
    ]),
    h("section", {}, jobs.element),
    section("New job", newJob),
  ];
});

function jobForm({ targets, families, problems }, models) {
  const named = (names, none) => [["", none], ...names.map((name) => [name, name])];
  const target = select(
    "target",
    targets.map(({ name, installed }) => [name, installed ? name : `${name} (not installed)`]),
  );
  const [start, summary, limits] = [select("start_from", []), h("span"), h("span")];
  const problemFields = {
    designer: field(
      "Problems",
      select("family", named(families, "A wide generated mix")),
      "The operator can register your own family.",
    ),
    planning: field(
      "Problems",
      select("problems", named(problems, "As the recipe says")),
      "Sets in the service's data folder.",
    ),
  };

  function adapt() {
    const offer = targets[target.selectedIndex];
    const fitting = models.filter((model) => model.target === offer.name);
    const choices = [...fitting.map((model) => [model.id, modelName(model)]), ["", "Nothing: from scratch"]];
    fill(start, options(choices, fitting.find((model) => model.default)?.id ?? ""));
    fill(summary, `${offer.summary}.`);
    fill(
      limits,
      Object.entries(offer.limits)
        .map(([name, most]) => `${name} ${count(most)}`)
        .join("; "),
    );
    for (const [name, element] of Object.entries(problemFields)) {
      element.hidden = element.querySelector("select").disabled = name !== offer.name;
    }
  }

  async function action(data) {
    const { recipe = "{}", ...request } = filledIn(data, "minutes");
    const job = await post(PATH, { ...request, recipe: parsedJson(recipe, "The recipe") });
    location.assign(`/training/${job.id}`);
  }

  target.addEventListener("change", adapt);
  adapt();
  const recipe = textBox("recipe", { placeholder: '{"iterations": 100, "validate_every": 10}' });
  return form(
    { label: "Start training", action },
    fields(
      field("Target", target, summary),
      field("Start from", start, "Fine-tuning a model is the quicker way."),
      Object.values(problemFields),
      field(
        "Minutes",
        numberInput("minutes", { min: 0, step: "any", placeholder: "No limit" }),
        "It ends at the first validation after that.",
      ),
      field("Name", input("name", { maxlength: 200 })),
    ),
    folded(
      "Change the recipe",
      field("Recipe", recipe, ["JSON, in place of the target's defaults. At most: ", limits]),
    ),
  );
}
