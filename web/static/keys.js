// What a terminal sends for each key. `modes` are the program's, from the last frame.

const PLAIN = { Enter: "\r", Tab: "\t", Backspace: "\x7f", Escape: "\x1b" };
const CURSOR = { ArrowUp: "A", ArrowDown: "B", ArrowRight: "C", ArrowLeft: "D", Home: "H", End: "F" };
const NUMBERED = { Insert: 2, Delete: 3, PageUp: 5, PageDown: 6 };

/** Nothing for a key that types text, or that is the browser's. */
export function keySequence({ key, shiftKey = false, altKey = false, ctrlKey = false, metaKey = false }, modes) {
  if (metaKey || (ctrlKey && altKey)) return null; // Windows reports AltGr as Ctrl and Alt.
  const modifiers = 1 + shiftKey + 2 * altKey + 4 * ctrlKey;
  if (key in CURSOR) {
    if (modifiers > 1) return `\x1b[1;${modifiers}${CURSOR[key]}`;
    return `\x1b${modes.application_keys ? "O" : "["}${CURSOR[key]}`;
  }
  if (key in NUMBERED) return shiftKey ? null : `\x1b[${NUMBERED[key]}${modifiers > 1 ? `;${modifiers}` : ""}~`;
  if (key === "Tab" && shiftKey) return "\x1b[Z";
  if (key in PLAIN) return (altKey ? "\x1b" : "") + PLAIN[key];
  if (ctrlKey && !shiftKey && /^[a-uw-z[\\\] ]$/i.test(key)) return String.fromCharCode(key.charCodeAt(0) & 31);
  if (altKey && /^[a-z]$/.test(key)) return `\x1b${key}`;
  return null;
}

/** Pasted text stays text: none of it acts as a key, or ends the paste. */
export function pasteSequence(text, modes) {
  const clean = text.replace(/\r?\n/g, "\r").replace(/[^\P{Cc}\t\r]/gu, "");
  return modes.paste ? `\x1b[200~${clean}\x1b[201~` : clean;
}
