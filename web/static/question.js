// The open question, with what it is about and its answers.

import { call, send } from "./api.js";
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

/** An option goes as a message, which names no question. Sent late, it would answer the next one, or be a prompt. */
async function choose(name, id, index) {
  const { approvals } = await call("listApprovals", { name });
  if (approvals[0]?.id !== id) throw new Error("That question is no longer open.");
  await send(name, "user", `${index + 1}`);
}

function parts(name, { id, kind, title, detail, options }) {
  let answering = false;
  const answer = (action) => async (event) => {
    // The second click of a double one could land on the next question.
    if (answering || event.detail > 1) return;
    answering = true;
    answering = await attempt(action);
  };
  const decide = (decision) => answer(() => call("decideApproval", { name, id, body: { decision } }));
  const choices = options.map((label, index) => button(label, answer(() => choose(name, id, index))));
  const actions = element("div", { className: "actions" });
  if (kind === "permission") {
    actions.append(button("Allow", decide("allow"), "primary"), button("Deny", decide("deny")));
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
