// The list of conversations. It has no stream, so it is read now and then.

import { call } from "./api.js";
import { byId, element, patch } from "./dom.js";
import { LABELS, stateOf } from "./states.js";
import { setText } from "./text.js";

const MOST_LISTED = 200;

const list = byId("conversations");
const menu = byId("menu");
let summaries = [];
let newest = 0;

export const summaryOf = (name) => summaries.find((summary) => summary.id === name);

/** Reads the list again. If that fails, the old one stays, and the status shows the lost connection. */
export async function readConversations(name) {
  const reading = ++newest;
  const answer = await call("listConversations", { name }).catch(() => null);
  if (!answer || reading !== newest) return;
  summaries = answer.conversations;
  const focused = list.contains(document.activeElement) && document.activeElement.hash;
  patch(list, summaries.slice(0, MOST_LISTED).map((summary) => item(summary, name)));
  if (focused) [...list.querySelectorAll("a")].find((link) => link.hash === focused)?.focus();
  const more = summaries.length - MOST_LISTED;
  setText(byId("unlisted"), more > 0 ? `${more} more. Type a name to open it.` : "");
}

function item(summary, current) {
  const state = stateOf(summary);
  const status = element("span", { className: "state" }, LABELS[state]);
  status.dataset.state = state;
  const link = element(
    "a",
    { href: `#${encodeURIComponent(summary.id)}`, ariaCurrent: summary.id === current ? "page" : null },
    element("strong", {}, summary.id),
    element("time", { dateTime: summary.updated }, when(new Date(summary.updated))),
    status,
  );
  return element("li", {}, link);
}

const TIME = new Intl.DateTimeFormat([], { timeStyle: "short" });
const DAY = new Intl.DateTimeFormat([], { month: "short", day: "numeric" });
const when = (date) => (date.toDateString() === new Date().toDateString() ? TIME : DAY).format(date);

/** On a narrow screen, and in a frame, the list is a drawer. */
export function showDrawer(open) {
  if (open === (menu.ariaExpanded === "true")) return;
  menu.ariaExpanded = String(open);
  document.body.classList.toggle("drawer", open);
  (open ? (list.querySelector("[aria-current]") ?? byId("new-name")) : menu).focus();
}

menu.addEventListener("click", () => showDrawer(menu.ariaExpanded !== "true"));
byId("scrim").onclick = () => showDrawer(false);
list.onclick = () => showDrawer(false);
byId("sidebar").onkeydown = (event) => {
  if (event.key === "Escape") showDrawer(false);
};
