// The form's state lives in the address's fragment, which a browser sends to no server.

/** huggingface.co serves a Space from another origin, and shows it in a frame. */
export const HUB = location.hostname.endsWith(".hf.space") ? "https://huggingface.co" : location.origin;

export const readAddress = () => new URLSearchParams(location.hash.slice(1));

/**
 * @param {URLSearchParams} state
 * @param {boolean} isStep whether Back should return to the state before
 */
export function writeAddress(state, isStep) {
  if (String(state) === String(readAddress())) return;
  const address = new URL(location.href);
  address.hash = String(state);
  try {
    history[isStep ? "pushState" : "replaceState"](null, "", address);
  } catch {
    // Safari refuses very frequent changes, and the next one will be whole.
  }
  // A reload keeps only the outer page's address. The Hub copies this into it, and hands it back to the frame.
  if (parent !== window && HUB !== location.origin) parent.postMessage({ hash: address.hash }, HUB);
}
