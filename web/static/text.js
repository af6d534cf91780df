// Plain text of any length. A long one lies in pieces, so that the browser lays out only those near the eye.

import { element } from "./dom.js";

const PIECE = 20_000;

/** Leaves unchanged text alone, and with it the reader's selection. An empty text hides the node. */
export function setText(node, text) {
  node.hidden = !text;
  if (text.length <= PIECE) return write(node, text);
  if (node.firstChild?.className !== "piece") node.textContent = "";
  const pieces = [...node.children];
  let index = 0;
  for (let at = 0; at < text.length; index++) {
    const old = pieces[index + 1] && pieces[index].firstChild.data;
    const part = old && holds(text, old, at) ? old : cut(text.slice(at, at + PIECE));
    if (part !== old) write(pieces[index] ?? node.appendChild(element("span", { className: "piece" })), part);
    at += part.length;
  }
  for (const piece of pieces.slice(index)) piece.remove();
}

/** Much quicker than startsWith, on megabytes. */
const holds = (text, part, at) => text.slice(at, at + part.length) === part;

function write(node, text) {
  const old = node.firstChild?.data;
  if (!old || !holds(text, old, 0)) node.textContent = text;
  else if (text.length > old.length) node.firstChild.appendData(text.slice(old.length));
}

/** A piece ends with a line, or else with a word, and never inside a surrogate pair. */
function cut(text) {
  if (text.length < PIECE) return text;
  const end = text.lastIndexOf("\n") + 1 || text.lastIndexOf(" ") + 1;
  return text.slice(0, end || (/[\ud800-\udbff]/.test(text.at(-1)) ? -1 : PIECE));
}
