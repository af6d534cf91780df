// The open question, with what it is about and its answers.

import { call } from "./api.js";
import { codeLines, reveal } from "./code.js";
import { button, byId, element } from "./dom.js";
import { attempt } from "./trouble.js";

const FEW_LINES = 5;
const HEADINGS = { permission: "Asks for permission", setup: "Needs setting up", input: "Asks you" };

const card = byId("question");
let shownId = null;

export function drawQuestion({ name, question }) {
  if ((question?.id ?? null) === shownId) return;
  shownId = question?.id ?? null;
  if (card.contains(document.activeElement)) byId("draft").focus();
  card.replaceChildren(...(question ? parts(name, question) : []));
}

function parts(name, { id, kind, title, detail, options }) {
  let answering = false;
  const answer = (action) => async (event) => {
    // The second click of a double one could land on the next question.
    if (answering || event.detail > 1) return;
    answering = true;
    answering = await attempt(action);
  };
  const decide = (body) => answer(() => call("decideApproval", { name, id, body }));
  const choices = options.map((label, index) => button(label, decide({ option: index + 1 })));
  const actions = element("div", { className: "actions" });
  if (kind === "permission") {
    actions.append(button("Allow", decide({ decision: "allow" }), "primary"));
    actions.append(button("Deny", decide({ decision: "deny" })));
    const all = element("div", { className: "actions" }, ...choices);
    if (choices.length) actions.append(element("details", {}, element("summary", {}, "All options"), all));
  } else actions.append(...choices);
  // The end of a long command may lie out of sight.
  const lines = detail.split("\n").length;
  return [
    element("small", {}, HEADINGS[kind], lines > FEW_LINES ? ` · ${lines} lines` : ""),
    title === detail ? "" : element("h2", {}, reveal(title)),
    detail ? element("pre", { tabIndex: 0 }, codeLines(detail)) : "",
    actions,
  ];
}
