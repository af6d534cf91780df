// How one message looks.

import { codeLines } from "./code.js";
import { element, patch } from "./dom.js";
import { forgetMarkdown, LONGEST, renderMarkdown } from "./markdown.js";
import { setText } from "./text.js";

const PARTS = ["thought", "tools", "body", "screen", "notes", "ending"];
const ENDINGS = { interrupted: "Stopped.", length: "Cut off: the agent reached a limit." };

export class MessageView {
  #message;
  #parts = {};
  #tools = new Map();
  #markdown = null;

  constructor(message) {
    this.#message = message;
    this.node = element("article", { className: message.role, ariaLabel: message.role === "user" ? "You" : "Agent" });
  }

  /**
   * `near`: it is close enough to the eye to be worth rendering. `busy`: the agent still writes it.
   * `asking`: its note is the open question, which has a place of its own.
   */
  draw({ near, busy, asking }) {
    const { role, text, exact, view, thought, tools, note, errors, outcome } = this.#message;
    // A screen streams, while its exact text may come only at the end.
    const fromScreen = view !== undefined && (busy || !exact || !text);
    const shown = fromScreen ? view : text;
    const kind = role === "user" ? "plain" : fromScreen || !exact ? "mono" : "markdown";
    if (thought) this.#fold("thought", "Thought", thought);
    for (const call of tools.values()) this.#drawTool(call);
    if (shown || this.#parts.body) this.#drawBody(shown, kind, near);
    if (view && !fromScreen && view.trim() !== text.trim()) this.#fold("screen", "As the screen showed it", view);
    if (note || errors.length) this.#drawNotes(asking && !errors.length ? "" : note, errors);
    if (outcome in ENDINGS) setText(this.#part("ending"), ENDINGS[outcome]);
  }

  /** Most messages have only a body, so a part is made when it is first needed. */
  #part(name, make = () => element("div")) {
    if (!this.#parts[name]) {
      const later = PARTS.slice(PARTS.indexOf(name)).find((other) => this.#parts[other]);
      this.node.insertBefore((this.#parts[name] = make()), this.#parts[later] ?? null).className = name;
    }
    return this.#parts[name];
  }

  #fold(name, label, text) {
    setText(this.#part(name, () => fold(label)).lastChild, text);
  }

  #drawBody(text, kind, near) {
    const body = this.#part("body");
    const markdown = kind === "markdown" && near && text && text.length <= LONGEST ? text : null;
    body.dataset.kind = kind;
    if (markdown === null && this.#markdown !== null) {
      forgetMarkdown(body);
      body.textContent = "";
    }
    if (!body.classList.contains("rendered")) setText(body, text);
    if (markdown !== null && markdown !== this.#markdown) renderMarkdown(body, markdown);
    this.#markdown = markdown;
  }

  #drawTool(call) {
    const known = this.#tools.get(call.id);
    if (known?.call === call) return;
    const node = known?.node ?? this.#part("tools").appendChild(fold(""));
    this.#tools.set(call.id, { call, node });
    node.dataset.status = call.status;
    node.firstChild.replaceChildren(element("span", {}, call.title), element("small", {}, call.status));
    node.lastChild.replaceChildren(codeLines(call.detail || "No details."));
  }

  #drawNotes(note, errors) {
    // The note of a failed turn repeats its error.
    const others = errors.filter((error) => !note.includes(error));
    const notes = others.map((error) => element("p", { className: "error" }, error));
    const bare = note.replace(/^\[(.*)\]$/s, "$1");
    const [first, ...rest] = bare.split("\n");
    if (others.length < errors.length) notes.unshift(element("p", { className: "error" }, bare));
    else if (rest.length) notes.unshift(fold(first, rest.join("\n")));
    else if (note) notes.unshift(element("p", { className: "note" }, bare));
    patch(this.#part("notes"), notes);
  }
}

const fold = (label, text = "") => element("details", {}, element("summary", {}, label), element("pre", {}, text));
