// Writing a message, stopping a turn and uploading files.

import { call, send } from "./api.js";
import { byId } from "./dom.js";
import { scrollToEnd } from "./log.js";
import { attempt } from "./trouble.js";

const form = byId("composer");
const draft = byId("draft");
const picker = byId("files");
const touchOnly = matchMedia("(hover: none)");

/** The unsent text of the conversations that are not shown. */
const drafts = new Map();
let conversation = null;
let uploads = 0;
let sending = false;

export function drawComposer(shown, { anonymous } = {}) {
  if (shown !== conversation) {
    drafts.set(conversation?.name, draft.value);
    draft.value = drafts.get(shown.name) ?? "";
    conversation = shown;
  }
  const stop = byId("stop");
  const idle = shown.status !== "running" && (!shown.question || shown.question.kind === "setup");
  if (idle && document.activeElement === stop) draft.focus();
  stop.hidden = idle;
  draft.disabled = byId("attach").disabled = byId("send").disabled = Boolean(anonymous);
  const usual = shown.question ? "Answer the agent" : "Message the agent";
  draft.placeholder = anonymous ? "Only the chat client that began this can write here" : usual;
}

/** By the time the server has answered, another conversation may be shown. */
function editDraft(name, edit) {
  if (name === conversation.name) draft.value = edit(draft.value);
  else drafts.set(name, edit(drafts.get(name) ?? ""));
}

function showWork() {
  form.ariaBusy = String(uploads > 0 || sending);
  byId("send").textContent = uploads ? "Uploading" : "Send";
}

form.onsubmit = async (event) => {
  event.preventDefault();
  const [name, text] = [conversation.name, draft.value];
  if (!text.trim() || uploads || sending) return;
  sending = true;
  draft.value = "";
  showWork();
  scrollToEnd();
  const sent = await attempt(() => send(name, "user", text));
  if (!sent) editDraft(name, (typed) => (typed ? `${text}\n${typed}` : text));
  sending = false;
  showWork();
};

draft.onkeydown = (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing || touchOnly.matches) return;
  event.preventDefault();
  form.requestSubmit();
};

byId("stop").onclick = () => attempt(() => call("interruptTurn", { name: conversation.name }));

async function upload(files) {
  const { name } = conversation;
  uploads += 1;
  showWork();
  await attempt(async () => {
    for (const file of files) {
      const body = new FormData();
      body.append("file", file);
      const { filePath } = await call("post-upload", { name, body }).catch((error) => {
        throw new Error(`${file.name} was not uploaded. ${error.message}`);
      });
      const path = /\s/.test(filePath) ? `"${filePath}"` : filePath;
      editDraft(name, (text) => `${text}${/\S$/.test(text) ? " " : ""}${path} `);
    }
  });
  uploads -= 1;
  showWork();
  draft.focus();
}

byId("attach").onclick = () => picker.click();
picker.onchange = () => {
  upload([...picker.files]);
  picker.value = "";
};

draft.onpaste = (event) => {
  const { files, types } = event.clipboardData;
  // An office program copies text together with a picture of it.
  if (!files.length || (types.includes("text/plain") && types.includes("text/html"))) return;
  event.preventDefault();
  upload([...files]);
};

for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    form.classList.toggle("dropping", type === "dragover");
    if (type === "drop" && !draft.disabled) upload([...event.dataTransfer.files]);
  });
}
