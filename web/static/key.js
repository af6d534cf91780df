// The server's key. It lasts as long as the tab, and travels only in a header.

import { byId } from "./dom.js";

const dialog = byId("unlock");
const field = byId("key");
// Servers behind one proxy share an origin, and so a storage.
const slot = `moorage key ${new URL(document.documentElement.dataset.api, location.href).pathname}`;

let key = withStorage((storage) => storage.getItem(slot)) ?? "";
let asking = null;

function withStorage(use) {
  try {
    return use(sessionStorage);
  } catch {
    return null; // A frame may be denied storage. The key then lasts until the next reload.
  }
}

/** A header holds bytes, and the server compares the key's UTF-8. */
export const authorization = () => key && `Bearer ${String.fromCharCode(...new TextEncoder().encode(key))}`;

/** Resolves once there is another key than the one whose header was `refused`. */
export async function askForKey(refused) {
  if (refused !== authorization()) return;
  asking ??= new Promise((resolve) => {
    byId("unlock-hint").textContent = key ? "That key was not accepted." : "It is kept until you close this tab.";
    dialog.onclose = () => {
      if (!field.value.trim()) return dialog.showModal();
      key = field.value.trim();
      withStorage((storage) => storage.setItem(slot, key));
      field.value = "";
      asking = null;
      resolve();
    };
    dialog.showModal();
  });
  await asking;
}
