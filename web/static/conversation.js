// One conversation's state, kept up to date from its activity stream.

import { Stream } from "./stream.js";

const EDITS = {
  text: (message, { text, exact }) => Object.assign(message, { text: message.text + text, exact }),
  view: redraw,
  note: (message, { text }) => (message.note = text),
  thought: (message, { text }) => (message.thought += text),
  tool_call: (message, { tool_call: call }) => message.tools.set(call.id, call),
};

export class Conversation {
  /** "connecting", "open", "lost", or "missing" while no conversation has this name. */
  link = "connecting";
  /** Why the server refuses the stream, if it does. */
  refusal = "";
  status = "stable";
  messages = [];
  question = null;
  /** The messages that changed since whoever draws them last emptied this. */
  changed = new Set();
  #onChange;

  constructor(name, onChange) {
    this.name = name;
    this.#onChange = onChange;
    this.stream = new Stream("subscribeActivity", name, this);
  }

  onLink(error) {
    this.link = !error ? "open" : error.status === 404 ? "missing" : "lost";
    this.refusal = this.link === "lost" && error.status ? error.message : "";
    if (this.link === "missing") this.#replace({ status: "stable", messages: [], approvals: [], errors: [] });
    this.#onChange();
  }

  onEvent(event, data) {
    if (event in EDITS) {
      EDITS[event](this.messages[data.message], data);
      this.changed.add(this.messages[data.message]);
    } else if (event === "snapshot") this.#replace(data);
    else if (event === "message") this.messages[data.id] = adopt(data);
    else if (event === "question") this.question = data;
    else if (event === "answered") this.question = null;
    else if (event === "failure") this.#fail(data);
    else if (event === "end") this.#end(data);
    else if (event === "status") this.status = data.status;
    this.#onChange();
  }

  #replace({ status, messages, approvals, errors }) {
    Object.assign(this, { status, messages: messages.map(adopt), question: approvals[0] ?? null });
    for (const error of errors) this.#fail(error);
  }

  #end({ reason }) {
    this.messages.at(-1).outcome = reason;
    this.changed.add(this.messages.at(-1));
  }

  /** An error is shown under the message that was the last when it happened. */
  #fail({ message: text, time }) {
    const message = this.messages.findLast((each) => Date.parse(each.time) <= Date.parse(time)) ?? this.messages[0];
    message.errors.push(text);
    this.changed.add(message);
  }
}

function adopt({ tool_calls: calls, ...message }) {
  return { ...message, breaks: null, tools: new Map(calls.map((call) => [call.id, call])), errors: [] };
}

/** A view changes near its end, and may have a million lines, so they are counted once and then from the end. */
function redraw(message, { keep, text }) {
  const view = message.view ?? "";
  let end = view.length;
  for (let left = (message.breaks ?? breaksIn(view)) - keep; keep && left >= 0; left--) {
    end = view.lastIndexOf("\n", end - 1);
  }
  message.view = (keep ? view.slice(0, end + 1) : "") + text;
  message.breaks = keep + breaksIn(text);
}

const breaksIn = (text) => text.split("\n").length - 1;
