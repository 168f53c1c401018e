import { get, patch } from "../parts/api.js";
import { byHand } from "../parts/by-hand.js";
import { deleteButton, field, fields, filledIn, form, numberInput, problemBox } from "../parts/controls.js";
import { fill, h } from "../parts/dom.js";
import { bestPoint, convergence, front } from "../parts/findings.js";
import { count, shown, time } from "../parts/format.js";
import { follow, whenChanged } from "../parts/live.js";
import { modulesByName, workflowTree } from "../parts/modules.js";
import {
  badge,
  cards,
  download,
  facts,
  folded,
  heading,
  link,
  notes,
  pageId,
  progress,
  section,
  show,
} from "../parts/page.js";
import { studyLoop } from "../parts/snippets.js";
import { pointColumns, spaceTable, valueColumns } from "../parts/spaces.js";
import { pagedTable } from "../parts/tables.js";

const path = `/v1/studies/${pageId}`;

show(async () => {
  const first = await get(path);
  const name = first.name ?? `Study ${first.id}`;
  const [state, standing, found, optimiser, remarks] = ["span", "div", "div", "div", "div"].map((tag) => h(tag));
  const problem = problemBox();
  const trials = trialTable(first);

  const draw = whenChanged(async (study) => {
    fill(state, badge(study.state));
    fill(standing, standingCards(study));
    fill(remarks, study.notes.length > 0 && [h("h3", {}, "Notes"), notes(study.notes)]);
    await trials.load();
    // The result holds up the study's asks, so it is fetched only while it has something to add.
    const needsResult = study.n_objectives > 1 || study.noisy;
    let result = needsResult ? await get(`${path}/result`) : null;
    fill(
      found,
      study.n_objectives > 1 ? await front(study, result) : [await convergence(study), bestPoint(study, result)],
    );
    if (optimiser.hasChildNodes() || study.permutation || !study.asked) return;
    result ??= await get(`${path}/result`);
    fill(
      optimiser,
      result.workflow && section("Optimiser", workflowTree(result.workflow.modules, await modulesByName("designer"))),
    );
  });
  const refresh = follow(problem, async () => {
    const study = await get(path);
    await draw(study);
    evaluate.hidden = study.state === "finished";
    return evaluate.hidden;
  });
  const evaluate = section(
    "Evaluate",
    byHand(first, refresh),
    folded("With a program, by curl and jq", studyLoop(first)),
  );
  evaluate.hidden = first.state === "finished";

  return [
    heading(
      name,
      [state, ` Started on ${time(first.created_at)}.`],
      download(`${path}/export?format=csv`, "", "Export CSV"),
      download(`${path}/export`, "", "Export JSON"),
      deleteButton(path, name, "All its trials go with it.", () => location.assign("/studies")),
    ),
    problem,
    standing,
    // A study without results needs them first.
    first.told ? [found, evaluate] : [evaluate, found],
    section("Trials", trials.element),
    optimiser,
    h(
      "div",
      { class: "columns" },
      section("Search space", spaceTable(first)),
      section("Settings", settings(first), remarks, budgetForm(refresh)),
    ),
  ];
});

function standingCards({ best, budget, asked, told, failed, maximize, n_objectives, noisy }) {
  const title = noisy ? "Best single value" : maximize ? "Highest value" : "Lowest value";
  return cards([
    n_objectives > 1
      ? ["Objectives", n_objectives]
      : [title + (best?.max_violation > 0 ? " (infeasible)" : ""), shown(best?.value, 8)],
    ["Results", [`${count(told)} of ${count(budget)}`, progress(told, budget, "Budget spent")]],
    ["Pending", count(asked - told)],
    ["Failed", count(failed)],
  ]);
}

function trialTable(study) {
  const violation = ({ constraints }) => constraints.some((value) => value > 0) && " infeasible";
  const columns = [
    ["Trial", ({ id }) => id],
    ["Status", (trial) => [badge(trial.status), violation(trial)]],
    ...valueColumns(study),
    ...pointColumns(study),
  ];
  const nothing = "No point has been asked for yet.";
  return pagedTable({ label: "Trials", path: `${path}/trials`, filter: { newest_first: true }, columns, nothing });
}

function settings(study) {
  return facts([
    [
      "Goal",
      [study.maximize]
        .flat()
        .map((flag) => (flag ? "maximise" : "minimise"))
        .join(", "),
    ],
    ["Design", study.design_id && link(`/designs/${study.design_id}`, study.design_id)],
    ["Model", study.model],
    ["Seed", study.seed],
    ["Workers", study.workers],
    ["Noisy", study.noisy ? "yes" : "no"],
    ["Lease", `${count(study.lease_seconds)} seconds`],
  ]);
}

function budgetForm(refresh) {
  const action = (data) => patch(path, filledIn(data, "budget")).then(refresh);
  const total = field("New total", numberInput("budget", { required: true }), "The search goes on where it was.");
  return folded("Raise the budget", form({ label: "Raise", action }, fields(total)));
}
