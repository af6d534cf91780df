// An event stream that outlasts its connections. EventSource cannot send a key, so this reads one with fetch.

import { request } from "./api.js";

const LONGEST_SILENCE = 45_000;
const LONGEST_WAIT = 4000;

/** The listener has `onEvent(name, data)`, and `onLink(error)`, which hears null when a connection opens. */
export class Stream {
  #operation;
  #name;
  #listener;
  #lastId = "";
  #connection = null;
  #timer = 0;
  /** How long it waits before the next try; 0 while it has a connection. */
  #wait = 0;

  constructor(operation, name, listener) {
    this.#operation = operation;
    this.#name = name;
    this.#listener = listener;
    // A browser has six connections to a host for all its tabs, so a hidden tab gives its own back.
    document.addEventListener("visibilitychange", this.#restart);
    document.addEventListener("sent", this.#hurry);
    this.#restart();
  }

  #hurry = () => this.#wait && this.#restart();

  #restart = () => {
    this.#hangUp();
    if (!document.hidden) this.#connect();
  };

  close() {
    document.removeEventListener("visibilitychange", this.#restart);
    document.removeEventListener("sent", this.#hurry);
    this.#hangUp();
  }

  #hangUp() {
    clearTimeout(this.#timer);
    this.#connection?.abort();
  }

  #restartIn(milliseconds) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(this.#restart, milliseconds);
  }

  async #connect() {
    const { signal } = (this.#connection = new AbortController());
    try {
      this.#restartIn(LONGEST_SILENCE);
      const headers = this.#lastId ? { "Last-Event-ID": this.#lastId } : {};
      const response = await request(this.#operation, { name: this.#name, headers, signal });
      this.#listener.onLink(null);
      for await (const events of eventsOf(response)) {
        if (signal.aborted) return;
        this.#wait = 0;
        this.#restartIn(LONGEST_SILENCE);
        for (const { id, event, data } of events) {
          this.#lastId = id;
          this.#listener.onEvent(event, JSON.parse(data));
        }
      }
      throw new Error("The stream ended.");
    } catch (error) {
      if (signal.aborted) return;
      if (error.status === 404) this.#lastId = ""; // The listener forgets all, so there is nothing to resume.
      this.#listener.onLink(error);
      this.#wait = Math.min(this.#wait * 2 || 125, LONGEST_WAIT);
      this.#restartIn(this.#wait);
    }
  }
}

/** For each piece that arrives, the events that it completes. The server writes one line a field. */
async function* eventsOf(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  let fields = {};
  for (let read; !(read = await reader.read()).done; ) {
    const lines = read.value.split("\n");
    lines[0] = rest + lines[0];
    rest = lines.pop();
    const events = [];
    for (const line of lines) {
      const colon = line.indexOf(": ");
      if (line) fields[line.slice(0, colon)] = line.slice(colon + 2);
      else {
        if (fields.data) events.push(fields);
        fields = {};
      }
    }
    yield events;
  }
}
