// A command or a diff, as text.

import { element } from "./dom.js";

const MOST_COLOURED = 5000;
const KINDS = { "+": "added", "-": "removed" };
// These would show a command in another order than it runs in, or hide a part of it.
const UNSEEN = /[\0-\x08\x0b-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069]/g;

export const reveal = (text) =>
  text.replace(UNSEEN, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`);

export function codeLines(text) {
  const lines = reveal(text.replaceAll("\r\n", "\n")).split(/(?<=\n)/);
  const fragment = new DocumentFragment();
  for (const line of lines.slice(0, MOST_COLOURED)) {
    fragment.append(KINDS[line[0]] ? element("span", { className: KINDS[line[0]] }, line) : line);
  }
  fragment.append(lines.slice(MOST_COLOURED).join(""));
  return fragment;
}
