// Markdown, rendered and sanitised by the server. This is the only place where a string becomes HTML.

import { call } from "./api.js";
import { codeLines } from "./code.js";
import { element, patch, pause } from "./dom.js";

export const LONGEST = 200_000;
const MOST_TEXTS = 200;
const SHORTEST_PAUSE = 80;

const rules = { createHTML: (html) => html };
const policy = globalThis.trustedTypes?.createPolicy("markdown", rules) ?? rules;

/** From a node to the newest text that it should show. */
const wanted = new Map();
let working = false;

/** Soon fills `node` with `text` as HTML, and gives it the class `rendered`. */
export function renderMarkdown(node, text) {
  wanted.set(node, text);
  if (!working) work();
}

export function forgetMarkdown(node) {
  wanted.delete(node);
  node.classList.remove("rendered");
}

async function work() {
  working = true;
  await null; // Lets the caller ask for all its texts first.
  for (let batch; (batch = nextBatch()).length; ) {
    const began = performance.now();
    try {
      const texts = batch.map(([, text]) => text);
      const { html } = await call("renderMarkdown", { body: { texts } });
      batch.forEach(([node, text], index) => wanted.has(node) && fill(node, text, html[index]));
    } catch (error) {
      for (const [node, text] of batch) if (wanted.has(node)) showPlain(node, text, error);
      await pause(1000);
    }
    // A growing message is rendered whole each time, so the wait grows with the cost.
    const growing = batch.length === 1;
    if (growing) await pause(Math.min(SHORTEST_PAUSE + 2 * (performance.now() - began), 3000));
  }
  working = false;
}

function nextBatch() {
  for (const node of wanted.keys()) if (!node.isConnected) wanted.delete(node);
  let room = LONGEST;
  return [...wanted].slice(0, MOST_TEXTS).filter(([, text]) => (room -= text.length) >= 0);
}

function fill(node, text, html) {
  if (wanted.get(node) === text) wanted.delete(node);
  const { content } = element("template", { innerHTML: policy.createHTML(html) });
  for (const code of content.querySelectorAll("code.language-diff")) code.replaceChildren(codeLines(code.textContent));
  patch(node, [...content.childNodes]);
  node.classList.add("rendered");
}

/** The reader must not miss text for want of its formatting. Only a refusal is final. */
function showPlain(node, text, error) {
  node.textContent = wanted.get(node);
  node.classList.remove("rendered");
  if (error.status < 500 && wanted.get(node) === text) wanted.delete(node);
}
