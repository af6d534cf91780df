# opencode
type: opencode
programs: ["opencode", "opencode-ai"]

# Its screen never shows the start of a long reply, so a plugin passes the text on.
environment:
  OPENCODE_CONFIG_CONTENT: '{"plugin": ["file://{private}/moorage.js"]}'
files:
  moorage.js: |
    import { appendFileSync } from "node:fs";
    const subagents = new Set(), parts = new Map();
    const note = (record) => appendFileSync("{private}/turns.jsonl", JSON.stringify(record) + "\n");
    function piece(id, text, last) {
      const part = parts.get(id);
      note({ id, index: part.pieces++, text, last });
      part.length += text.length;
      if (last) parts.delete(id);
    }
    function follow({ type, properties: { sessionID, info, part, partID, delta, error } }) {
      if (type === "session.created" && info.parentID) subagents.add(info.id);
      if (subagents.has(sessionID ?? part?.sessionID)) return;
      if (type === "message.part.updated" && part.type === "text" && part.time && !part.synthetic) {
        if (!parts.has(part.id)) parts.set(part.id, { pieces: 0, length: 0 });
        piece(part.id, part.text.slice(parts.get(part.id).length), "end" in part.time);
      }
      if (type === "message.part.delta" && parts.has(partID)) piece(partID, delta, false);
      if (type === "session.error" && error?.name !== "MessageAbortedError") note({ error: error?.data?.message });
      if (type === "session.idle") note({ session: sessionID, idle: true });
    }
    export const Moorage = async () => ({ event: async ({ event }) => event.properties && follow(event) });
resume: [--session, "{session}"]
once: {-c: 0, --continue: 0, -s: 1, --session: 1, --fork: 0, --prompt: 1}

input: '^(?: +┃.*\n)+ +╹▀{8,}(?:\n+.+){1,5}\Z'
busy: 'esc (again to )?interrupt'
settle: 0.03

enter_after: 0
commands:
  - {pattern: '\A\s*/[\w:.-]*(\s|\Z)'}
interrupt: "\e"
answer_after: 0

echo: '  ┃.*(?:\n  ┃.*)*'
chrome:
  - '^ +▣  .*'
margin: '^ {5}'
sources:
  - file: "{private}/turns.jsonl"
    session: {value: session}
    text: {value: text, id: id, index: index, last: last}
    failure: {value: error}
    end: {when: {idle: true}}
