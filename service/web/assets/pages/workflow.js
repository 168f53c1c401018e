import { get, post } from "../parts/api.js";
import { button, field, form, parsedJson, select, textBox } from "../parts/controls.js";
import { fill, h } from "../parts/dom.js";
import { modulesByName, tilesByType, tileText, workflowAddress, workflowTree } from "../parts/modules.js";
import { badge, code, folded, heading, paragraph, row, section, show } from "../parts/page.js";
import { newStudyLoop, snippet } from "../parts/snippets.js";

const itemsInAddress = () =>
  new URLSearchParams(location.search)
    .getAll("m")
    .map((text) => (text.startsWith("{") ? parsedJson(text, "The address") : text));

show(async () => {
  const [catalogue, { items: presets }] = await Promise.all([modulesByName("designer"), get("/v1/presets")]);
  const [drawing, sequel] = [h("div"), h("div")];
  const text = textBox("workflow", { rows: 4, required: true });
  const verdict = h("span", { role: "status" });

  async function draw(modules) {
    const next = await post("/v1/workflows/next", { modules });
    const workflow = next.complete && (await post("/v1/workflows/validate", { modules })).workflow;
    const tile = (module) => button(tileText(module), () => choose([...modules, module.name]));
    const legal = next.modules.map((name) => catalogue.get(name));
    const steps = [button("Undo", () => go(modules.slice(0, -1))), button("Start again", () => go([]))];
    fill(drawing, workflowTree(modules, catalogue, !next.complete), h("br"), modules.length > 0 && row(steps));
    fill(sequel, workflow ? usage(workflow) : section("Choose the next module", tilesByType(legal, tile)));
    fill(verdict, badge(workflow ? "valid" : "unfinished"));
    text.value = JSON.stringify({ version: 1, modules });
  }

  async function go(modules) {
    await draw(modules);
    history.pushState(null, "", workflowAddress(modules));
  }

  async function choose(modules) {
    await go(modules);
    const title = sequel.querySelector("h2");
    title.tabIndex = -1;
    title.focus({ preventScroll: true });
    drawing.scrollIntoView({ block: "nearest" });
  }

  async function validate() {
    const written = text.value.trim();
    const parsed = /^[[{]/.test(written) ? parsedJson(written, "The workflow") : written.split(/[\s,]+/);
    await go(
      (await post("/v1/workflows/validate", Array.isArray(parsed) ? { modules: parsed } : parsed)).workflow.modules,
    );
  }

  const preset = select(
    "preset",
    presets.map(({ name }, index) => [index, name]),
  );
  preset.ariaLabel = "Preset";
  addEventListener("popstate", () => draw(itemsInAddress()));
  await draw(itemsInAddress());
  const hint = [
    "Names separated by spaces, or JSON. Pin a parameter with ",
    code('{"name": "rand_1", "parameters": {"F": 0.7}}'),
    ".",
  ];
  return [
    heading(
      "Write a workflow",
      "Build an optimiser one module at a time. Only those that may come next are offered.",
      h("div", { class: "field" }, preset),
      button("Load the preset", () => go(presets[preset.value].workflow.modules)),
    ),
    section(
      ["Your workflow ", verdict],
      drawing,
      folded("Edit as text", form({ label: "Validate", action: validate }, field("Workflow", text, hint))),
    ),
    sequel,
  ];
});

function usage(workflow) {
  return section(
    "Use it",
    paragraph("The workflow is complete. In Python, ", code("modular_ec.Workflow.from_json"), " reads this:"),
    snippet(JSON.stringify(workflow), "The workflow as JSON"),
    folded(
      "Run it in a study, with your own bounds",
      newStudyLoop({
        bounds: [
          [-5, 5],
          [-5, 5],
        ],
        budget: 100,
        workflow,
      }),
    ),
  );
}
