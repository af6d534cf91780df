// A row of the screen, from text with SGR sequences to styled spans.

import { element } from "./dom.js";

const SEQUENCE = /\x1b\[([\d;:]*)m/;
const EMOJI = /\p{Emoji_Presentation}(?:\p{Emoji_Modifier}|\ufe0f|\u200d.)*/u;
const EAST_ASIAN = /[\u2e80-\u303e\u3041-\ua4cf\uac00-\ud7a3\uff01-\uff60]/u;
// A font rarely makes these exactly two cells wide.
const WIDE = new RegExp(`(${EMOJI.source}|${EAST_ASIAN.source})`, "u");
const FLAGS = { 1: "bold", 2: "faint", 3: "italic", 4: "underline", 7: "inverse", 8: "concealed", 9: "struck" };
const COLOURS = { 38: "color", 48: "background", 58: "decoration" };

/** The server sets each run's whole style after a reset, and writes every colour as 38, 48 or 58. */
export function styledRow(text) {
  const row = element("div");
  let style = {};
  text.split(SEQUENCE).forEach((piece, index) => {
    if (index % 2) style = restyled(style, piece.split(";"));
    else if (piece) row.append(span(piece, style));
  });
  return row;
}

function restyled(style, parameters) {
  while (parameters.length) {
    const code = parseInt(parameters.shift()) || 0;
    if (code === 0) style = {};
    else if (code in FLAGS) style[FLAGS[code]] = true;
    else if (code in COLOURS) {
      const direct = parameters.shift() === "2";
      style[COLOURS[code]] = direct ? `rgb(${parameters.splice(0, 3).map(Number)})` : indexed(+parameters.shift());
    }
  }
  return style;
}

function indexed(index) {
  if (index < 16) return `var(--ansi-${index})`;
  if (index > 231) return `rgb(${Array(3).fill(8 + 10 * (index - 232))})`;
  const levels = [36, 6, 1].map((step) => Math.floor((index - 16) / step) % 6);
  return `rgb(${levels.map((level) => level && 55 + 40 * level)})`;
}

function span(text, style) {
  const node = element("span", { className: Object.values(FLAGS).filter((flag) => style[flag]).join(" ") });
  text.split(WIDE).forEach((piece, index) => {
    if (piece) node.append(index % 2 ? element("span", { className: "wide" }, piece) : piece);
  });
  const { color = "", background = "" } = style;
  node.style.color = style.inverse ? background || "var(--screen)" : color;
  node.style.backgroundColor = style.inverse ? color || "var(--screen-text)" : background;
  return node;
}
