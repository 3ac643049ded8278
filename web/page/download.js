// Downloads that end: with the file, or with a failure in plain words.

/** @import { Watch } from "../types" */

/** How long a server may send nothing. */
export const PATIENCE_MILLISECONDS = 10_000;
const RETRY_MILLISECONDS = [500, 1500];

/**
 * @param {string} url
 * @param {Watch} watch
 */
async function receive(url, { signal, progress }) {
  const stall = new AbortController();
  const giveUp = () => stall.abort(new Error("The download has stalled. Check your connection."));
  let timer = setTimeout(giveUp, PATIENCE_MILLISECONDS);
  try {
    const signals = signal ? [signal, stall.signal] : [stall.signal];
    const response = await fetch(url, { signal: AbortSignal.any(signals) });
    if (!response.ok || !response.body) throw new Error(`A download failed: ${url} answered HTTP ${response.status}.`);
    const reader = response.body.getReader();
    const pieces = [];
    for (let piece = await reader.read(); !piece.done; piece = await reader.read()) {
      clearTimeout(timer);
      timer = setTimeout(giveUp, PATIENCE_MILLISECONDS);
      pieces.push(piece.value);
      progress?.(piece.value.length);
    }
    return new Blob(pieces);
  } catch (error) {
    throw stall.signal.reason ?? error;
  } finally {
    clearTimeout(timer);
  }
}

/**
 * Tries again after a network error, which fetch reports as a TypeError, and after nothing else.
 * @param {string} url
 * @param {Watch} watch
 * @returns {Promise<Blob>}
 */
export async function download(url, watch = {}, [pause, ...later] = RETRY_MILLISECONDS) {
  try {
    return await receive(url, watch);
  } catch (error) {
    if (!(error instanceof TypeError)) throw error;
    if (!pause) throw new Error("The recipes could not be reached. Check your connection.", { cause: error });
    await new Promise((resolve) => setTimeout(resolve, pause));
    return download(url, watch, later);
  }
}

/**
 * @param {string} url
 * @param {string | undefined} sha256
 * @param {Watch} [watch]
 */
export async function downloadChecked(url, sha256, watch) {
  const blob = await download(url, watch);
  const digest = new Uint8Array(await crypto.subtle.digest("SHA-256", await blob.arrayBuffer()));
  if (Array.from(digest, (byte) => byte.toString(16).padStart(2, "0")).join("") === sha256) return blob;
  throw new Error(`${url.split("/").pop()} failed its SHA-256 check, so it was not used.`);
}

/** @param {Blob} blob */
export const gunzip = (blob) => new Response(blob.stream().pipeThrough(new DecompressionStream("gzip")));
