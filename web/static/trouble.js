// Where a failed action is shown.

import { byId } from "./dom.js";

const banner = byId("trouble");

export const clearTrouble = () => (banner.hidden = true);
banner.lastChild.onclick = clearTrouble;

/** Runs what the user asked for, and shows why if it fails. Gives whether it worked. */
export async function attempt(action) {
  clearTrouble();
  try {
    await action();
    return true;
  } catch (error) {
    banner.firstChild.textContent = error.message;
    banner.hidden = false;
    return false;
  }
}
