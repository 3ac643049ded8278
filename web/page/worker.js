// Runs the search crate, compiled to WebAssembly, off the page's thread.

/** @import { SearchModule, SearchRequest } from "../types" */
import { gunzip } from "./dataset.js";

/** @type {SearchModule} */
let wasm;

/** @param {Uint8Array} bytes */
function hand(bytes) {
  // Making room may move the memory, so the view is made afterwards.
  const start = wasm.buffer(bytes.length) >>> 0;
  new Uint8Array(wasm.memory.buffer, start, bytes.length).set(bytes);
}

/** @param {Blob} pack */
async function load(pack) {
  const code = await (await fetch("search.wasm")).arrayBuffer();
  wasm = /** @type {any} */ ((await WebAssembly.instantiate(code)).instance.exports);
  hand(new Uint8Array(await gunzip(pack).arrayBuffer()));
  return wasm.load() || null;
}

/** @param {SearchRequest} request */
function search(request) {
  hand(new TextEncoder().encode(JSON.stringify(request)));
  const size = wasm.search();
  const start = wasm.buffer(size) >>> 0;
  return JSON.parse(new TextDecoder().decode(new Uint8Array(wasm.memory.buffer, start, size)));
}

onmessage = async ({ data, ports: [reply] }) => {
  try {
    reply.postMessage({ result: data instanceof Blob ? await load(data) : search(data) });
  } catch (error) {
    reply.postMessage({ result: null, error: String(error) });
  }
};
