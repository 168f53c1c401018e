// Commands to copy into bash or zsh. A service without a token ignores the Authorization header.
import { button } from "./controls.js";
import { h } from "./dom.js";
import { code, paragraph } from "./page.js";

const CURL = 'curl -sS --fail-with-body -H "Authorization: Bearer $EVODESIGNER_TOKEN"';
const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;

export function snippet(text, label) {
  const block = h("pre", { tabindex: 0, role: "region", "aria-label": label }, text);
  const copier = button("Copy", copy, { "aria-live": "polite" });
  async function copy() {
    getSelection().selectAllChildren(block);
    // Over plain HTTP, only pages on loopback have the clipboard.
    await navigator.clipboard?.writeText(text);
    copier.textContent = navigator.clipboard ? "Copied" : "Selected";
  }
  return h("div", { class: "snippet" }, block, copier);
}

export const curlPost = (path, body) =>
  `${CURL} ${location.origin}${path} \\\n  --json ${quoted(JSON.stringify(body))}`;

export const newStudyLoop = (request) => loop(`study=$(${curlPost("/v1/studies", request)} | jq -r .id)`, 1);
export const studyLoop = (study) => loop(`study=${study.id}`, study.n_objectives);

// It tells only what the user's program prints: a made-up value would stay in the study for good.
function loop(firstLine, objectives) {
  const script = String.raw`${firstLine}
post() { ${CURL} \
  "${location.origin}/v1/studies/$study/$1" --json "$2"; }
while answer=$(post ask '{"client_id": "shell-'$$'"}') && trial=$(jq -ce '.trials[0]' <<< "$answer"); do
  value=$(jq -c .x <<< "$trial" | ./evaluate) || break
  answer=$(post tell "$(jq -c --argjson v "$value" '{results: [{id, value: $v}]}' <<< "$trial")") || break
done
jq 'del(.trials)' <<< "$answer"`;
  const answer = objectives > 1 ? `a JSON list of ${objectives} values` : "its value";
  return [
    paragraph(
      "Your program ",
      code("./evaluate"),
      ` reads a point as JSON and prints ${answer}, or `,
      code("null"),
      " if it failed.",
    ),
    snippet(script, "Shell commands that run the study"),
  ];
}
