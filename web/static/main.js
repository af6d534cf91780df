// Ties the parts together. The URL's fragment names the conversation.

import { call, send } from "./api.js";
import { drawComposer } from "./composer.js";
import { Conversation } from "./conversation.js";
import { byId, eachFrame } from "./dom.js";
import { drawLog } from "./log.js";
import { drawQuestion } from "./question.js";
import { readConversations, showDrawer, summaryOf } from "./sidebar.js";
import { LABELS, stateOf } from "./states.js";
import { focusTerminal, showTerminal } from "./terminal.js";
import { setText } from "./text.js";
import { attempt, clearTrouble } from "./trouble.js";

const LIST_EVERY = 5000;

let conversation = null;
/** Null until the server has said. */
let hasTerminal = null;
let wantsTerminal = false;
let outline = "";

const draw = eachFrame(() => {
  const { name, link, status, question, messages, refusal } = conversation;
  const summary = summaryOf(name);
  const state = stateOf({ link, status, asking: question !== null, live: summary?.live ?? true });
  setText(byId("name"), name);
  setText(byId("status"), LABELS[state]);
  byId("status").dataset.state = byId("log").dataset.state = state;
  document.title = `${LABELS[state]} · ${name} · moorage`;
  byId("end").disabled = link === "missing";
  const blank = link === "missing" || (messages.length === 1 && status === "stable" && isBlank(messages[0]));
  setText(byId("empty"), refusal || (blank ? "Send a message to begin." : ""));
  drawLog(conversation);
  drawQuestion(conversation);
  drawComposer(conversation, summary);
  noticeChanges();
});

const isBlank = ({ text, view, thought, note, errors }) => !(text || view || thought || note || errors.length);

/** Some changes of this conversation show in the list too, so they are not left to its next reading. */
function noticeChanges() {
  const { name, link, status, question, messages } = conversation;
  const before = outline;
  outline = JSON.stringify([name, link, status, question?.id, messages.at(-1)?.errors.length]);
  if (outline === before || link === "connecting") return;
  refreshList();
  if (hasTerminal === null) learnTransport(link === "open" ? name : null);
  // A login may offer nothing to click, and go on only by keys.
  if (question?.kind === "setup" && !question.options.length) toggleTerminal(true);
}

const refreshList = () => readConversations(conversation.name).then(draw);

async function learnTransport(name) {
  const status = await call("get-status", { name }).catch(() => null);
  if (!status) return; // The next change asks again.
  hasTerminal = status.transport === "pty";
  byId("show-terminal").hidden = !hasTerminal;
  toggleTerminal(wantsTerminal);
}

function toggleTerminal(wanted) {
  wantsTerminal = wanted;
  showTerminal(hasTerminal && wanted ? conversation.name : null);
}

function nameInUrl() {
  const fragment = location.hash.slice(1);
  try {
    return decodeURIComponent(fragment);
  } catch {
    return fragment; // Typed by hand, with a bare percent sign.
  }
}

function openNamed() {
  conversation?.stream.close();
  conversation = new Conversation(nameInUrl() || "default", draw);
  clearTrouble();
  toggleTerminal(wantsTerminal);
  draw();
}

byId("show-terminal").onclick = () => {
  toggleTerminal(!wantsTerminal);
  if (wantsTerminal) focusTerminal();
};

byId("start").onsubmit = async (event) => {
  event.preventDefault();
  const name = byId("new-name").value.trim();
  // An agent with a terminal starts now, since it may greet, or ask for a login.
  if (hasTerminal && !summaryOf(name) && !(await attempt(() => send(name, "raw", "")))) return;
  event.target.reset();
  showDrawer(false);
  location.hash = encodeURIComponent(name);
  byId("draft").focus();
};

byId("end").onclick = () => {
  const { name } = conversation;
  const dialog = byId("confirm");
  byId("confirm-title").textContent = `End “${name}”?`;
  dialog.returnValue = "";
  dialog.onclose = async () => {
    if (!dialog.returnValue || !(await attempt(() => call("deleteConversation", { name, id: name })))) return;
    if (name === conversation.name) location.hash = "";
    refreshList();
  };
  dialog.showModal();
};

addEventListener("hashchange", openNamed);
setInterval(() => !document.hidden && conversation.link !== "connecting" && refreshList(), LIST_EVERY);
openNamed();
if (window === top && matchMedia("(hover: hover)").matches) byId("draft").focus();
