// The agent's screen, live, and the keys that go to it.

import { send } from "./api.js";
import { button, byId, eachFrame, element, stickToEnd } from "./dom.js";
import { keySequence, pasteSequence } from "./keys.js";
import { styledRow } from "./sgr.js";
import { Stream } from "./stream.js";
import { attempt } from "./trouble.js";

const LONGEST_GAP = 4;
/** What a phone's keyboard lacks. */
const KEYPAD = {
  Esc: { key: "Escape" },
  Tab: { key: "Tab" },
  "↑": { key: "ArrowUp" },
  "↓": { key: "ArrowDown" },
  "←": { key: "ArrowLeft" },
  "→": { key: "ArrowRight" },
  Enter: { key: "Enter" },
  "^C": { key: "c", ctrlKey: true },
};

const rows = byId("rows");
// It lies on the cursor, so that it is the cursor, and an input method opens there.
const keyboard = byId("keyboard");
const scrollToEnd = stickToEnd(byId("screen"), byId("grid"));
let session = null;

class Session {
  frame = { height: 0 };
  #changed = new Map();
  #unsent = "";
  #sending = false;

  constructor(name) {
    this.name = name;
    this.stream = new Stream("subscribeTerminal", name, this);
  }

  onLink(error) {
    if (error?.status === 404) this.onEvent("frame", { height: 0, rows: [] });
  }

  onEvent(_, frame) {
    this.frame = frame;
    for (const { index, text } of frame.rows) this.#changed.set(index, text);
    this.#draw();
  }

  #draw = eachFrame(() => {
    if (this !== session) return;
    const { height, cursor } = this.frame;
    const count = Math.max(height, (cursor?.row ?? -1) + 1);
    for (let have = rows.childElementCount; have < count; have++) rows.append(element("div"));
    for (let have = rows.childElementCount; have > count; have--) rows.lastChild.remove();
    const nodes = [...rows.children];
    for (const [index, text] of this.#changed) if (index < height) nodes[index].replaceWith(styledRow(text));
    for (const node of nodes.slice(height)) node.replaceChildren();
    this.#changed.clear();
    const shown = closeGaps(cursor?.row);
    keyboard.classList.toggle("unseen", !cursor);
    keyboard.style.setProperty("--row", cursor ? shown.indexOf(cursor.row) : Math.max(shown.length - 1, 0));
    keyboard.style.setProperty("--column", cursor?.column ?? 0);
    byId("asleep").hidden = count > 0;
  });

  /** One request at a time, so that keys arrive in order. */
  async press(keys) {
    this.#unsent += keys;
    scrollToEnd();
    if (this.#sending) return;
    this.#sending = true;
    do {
      const content = this.#unsent;
      this.#unsent = "";
      // Keys that follow lost ones could mean something else.
      if (!(await attempt(() => send(this.name, "raw", content)))) this.#unsent = "";
    } while (this.#unsent);
    this.#sending = false;
  }
}

/** A full-screen program puts hundreds of empty rows between its text and its prompt. Gives the rows that stay. */
function closeGaps(cursorRow) {
  const shown = [];
  let [before, repeats] = [null, 0];
  [...rows.children].forEach((node, index) => {
    const text = node.textContent;
    [before, repeats] = [text, text === before ? repeats + 1 : 0];
    node.hidden = repeats >= LONGEST_GAP && index !== cursorRow && !/[\p{L}\p{N}]/u.test(text);
    if (!node.hidden) shown.push(index);
  });
  return shown;
}

/** Shows the terminal of the named conversation, or none for null. */
export function showTerminal(name) {
  if (name === (session?.name ?? null)) return;
  session?.stream.close();
  session = name === null ? null : new Session(name);
  rows.replaceChildren();
  byId("terminal").hidden = !session;
  byId("show-terminal").ariaPressed = String(Boolean(session));
  scrollToEnd();
}

export const focusTerminal = () => keyboard.focus({ preventScroll: true });

keyboard.onkeydown = (event) => {
  if (event.isComposing) return;
  const keys = keySequence(event, session.frame);
  if (event.key === "F6" || keys === "\x1d") byId("show-terminal").focus();
  else if (keys !== null) session.press(keys);
  else return;
  event.preventDefault();
};

function sendTyped(event) {
  if (event.isComposing || !keyboard.value) return;
  session.press(keyboard.value.replaceAll("\n", "\r"));
  keyboard.value = "";
}
keyboard.addEventListener("input", sendTyped);
keyboard.addEventListener("compositionend", sendTyped);

keyboard.onpaste = (event) => {
  event.preventDefault();
  session.press(pasteSequence(event.clipboardData.getData("text/plain"), session.frame));
};

// A drag selects text to copy, and taking the focus would undo that.
byId("screen").onclick = () => getSelection().toString() || focusTerminal();
byId("wake").onclick = () => session.press("");

for (const [label, key] of Object.entries(KEYPAD)) {
  const node = button(label, () => session.press(keySequence(key, session.frame)));
  node.onmousedown = (event) => event.preventDefault(); // Keeps a phone's keyboard open.
  byId("way-out").before(node);
}
