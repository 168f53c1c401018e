// Ask and tell in the page, for evaluations that a person makes, such as experiments.
import { post } from "./api.js";
import { button, field, fields, form, input } from "./controls.js";
import { fill, h } from "./dom.js";
import { paragraph } from "./page.js";
import { pointFacts } from "./spaces.js";

// All browsers share the id, so a point is still there after a reload, or on the next day.
const ASK = { client_id: "web page" };

export function byHand(study, refresh) {
  const path = `/v1/studies/${study.id}`;
  const element = h("div");
  const asker = button("Show the next point", async () => offer(await post(`${path}/ask`, ASK)), { class: "primary" });

  function offer({ trials: [trial] }) {
    if (trial) fill(element, h("h3", {}, `Trial ${trial.id}`), pointFacts(study, trial.x), h("br"), resultForm(trial));
    else fill(element, paragraph("No trial is left to hand out."), asker);
    element.querySelector("input, button").focus();
    refresh();
  }

  function resultForm({ id }) {
    const tell = async (result) => offer(await post(`${path}/tell`, { results: [{ id, ...result }], ask: ASK }));
    const names = Array.from({ length: study.n_objectives }, (_, index) => `Objective ${index + 1}`);
    const action = (data) => {
      const values = data.getAll("value").map(numberIn);
      const constraints = data.get("constraints").split(/\s+/).filter(Boolean).map(numberIn);
      return tell({ value: values.length > 1 ? values : values[0], constraints });
    };
    return form(
      { label: "Save the result", action, beside: button("It failed", () => tell({ value: null })) },
      fields(
        (names.length > 1 ? names : ["Value"]).map((name) => field(name, input("value", { required: true }))),
        field(
          "Constraint values",
          input("constraints", { placeholder: "None" }),
          "Separated by spaces. Met at 0 or below.",
        ),
      ),
    );
  }

  fill(
    element,
    paragraph("Take a point, run your experiment, and type in the result. The point waits for you."),
    asker,
  );
  return element;
}

// A number input would drop a decimal comma in some browsers, and a result cannot be taken back.
function numberIn(text) {
  if (text.trim() && Number.isFinite(Number(text))) return Number(text);
  throw new Error(`"${text}" is not a number. Write it like -1.5 or 2e-3.`);
}
