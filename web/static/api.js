// Requests to the documented API, each by its operationId.

import { askForKey, authorization } from "./key.js";

const { dataset } = document.documentElement;
const root = new URL(dataset.api, location.href).href.replace(/\/$/, "");
const operations = JSON.parse(dataset.operations);

/** The server said no. */
class Refusal extends Error {
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

/** Gives a good response, or throws. `name` is the conversation; behind a balancer it also picks the machine. */
export async function request(operation, { name, id, body, headers = {}, signal } = {}) {
  if (!operations[operation]) throw new Refusal(400, `This server's spec has no operation ${operation}.`);
  if (/[^ -\xff]/.test(name ?? "")) throw new Refusal(400, "A header cannot carry this conversation's name.");
  const [method, path] = operations[operation];
  if (name) headers = { ...headers, "X-Conversation-Id": name };
  if (body && !(body instanceof FormData)) {
    headers = { ...headers, "Content-Type": "application/json" };
    body = JSON.stringify(body);
  }
  const url = root + path.replace("{id}", encodeURIComponent(id));
  for (;;) {
    const offered = authorization();
    const all = offered ? { ...headers, Authorization: offered } : headers;
    // With a cache, a browser holds a request back until an earlier one for the same URL has ended.
    const response = await fetch(url, { method, headers: all, body, signal, cache: "no-store" }).catch((error) => {
      throw signal?.aborted ? error : new Error("The server cannot be reached.", { cause: error });
    });
    if (response.ok) return response;
    const problem = await response.json().catch(() => ({}));
    if (response.status !== 401) {
      throw new Refusal(response.status, problem.detail ?? `The server answered ${response.status}.`);
    }
    await askForKey(offered);
  }
}

export const call = async (operation, options) => (await request(operation, options)).json();

/** The first message starts a conversation, so whoever waits for one hears of it by the document's `sent` event. */
export async function send(name, type, content) {
  await call("post-message", { name, body: { type, content } });
  document.dispatchEvent(new Event("sent"));
}
