// The list of messages. All are in the page, so that the browser can search them. They lie in groups, and a group
// that is far from the eye is neither laid out nor rendered as markdown.

import { byId, element, stickToEnd } from "./dom.js";
import { MessageView } from "./message.js";

const GROUP = 40;

const list = byId("messages");
export const scrollToEnd = stickToEnd(byId("log"), list);

let conversation = null;
let messages = null;
let views = [];
const near = new WeakSet();

const observer = new IntersectionObserver(
  (entries) => {
    for (const { target } of entries.filter((entry) => entry.isIntersecting && entry.target.isConnected)) {
      observer.unobserve(target);
      near.add(target);
      const first = [...list.children].indexOf(target) * GROUP;
      for (const message of messages.slice(first, Math.min(first + GROUP, views.length))) draw(message);
    }
  },
  { root: byId("log"), rootMargin: "200% 0px" },
);

export function drawLog(shown) {
  if (shown.messages !== messages) {
    if (shown !== conversation) scrollToEnd();
    [conversation, messages, views] = [shown, shown.messages, []];
    observer.disconnect();
    list.replaceChildren();
  }
  // The status and the open question bear on the last message, and a new one ends that.
  const changed = new Set([...conversation.changed, ...messages.slice(Math.max(views.length - 1, 0))]);
  conversation.changed.clear();
  for (const message of messages.slice(views.length)) {
    if (views.length % GROUP === 0) observer.observe(list.appendChild(element("div", { className: "group" })));
    views.push(new MessageView(message));
    list.lastChild.append(views.at(-1).node);
  }
  for (const message of changed) if (messages[message.id] === message) draw(message);
}

function draw(message) {
  const view = views[message.id];
  const last = message === messages.at(-1);
  view.draw({
    near: near.has(view.node.parentNode),
    busy: last && conversation.status === "running",
    asking: last && conversation.question !== null,
  });
}
