// The API has two statuses. A person needs to know a little more.

export const LABELS = {
  connecting: "Connecting",
  lost: "Reconnecting",
  missing: "Not started",
  asking: "Waiting for you",
  working: "Working",
  ready: "Ready",
  resting: "Not running",
};

export function stateOf({ link = "open", asking, status, live }) {
  if (link !== "open") return link;
  if (asking) return "asking";
  return status === "running" ? "working" : live ? "ready" : "resting";
}
