// Searches off the page's thread.

/** @import { WorkerTask } from "../types" */
import { gunzip } from "./download.js";
import { Wasm } from "./wasm.js";

/** @type {Wasm} */
let wasm;

/** @param {WorkerTask} task */
async function perform(task) {
  if ("search" in task) return wasm.call(task);
  if ("module" in task) wasm = await Wasm.start(task.module, task.catalog);
  else wasm.load(task.part, new Uint8Array(await gunzip(task.file).arrayBuffer()));
}

onmessage = async ({ data, ports: [reply] }) => {
  try {
    reply.postMessage({ result: await perform(data) });
  } catch (error) {
    reply.postMessage({ error: error instanceof Error ? error.message : String(error) });
  }
};
