// The page's side of the worker.

/** @import { Answer, Catalog, Part, SearchRequest, WorkerTask } from "../types" */
import { PATIENCE_MILLISECONDS } from "./download.js";

export class Engine {
  /** The parts of the index that it holds. @type {Set<Part>} */
  parts = new Set();
  #worker = new Worker(new URL("worker.js", import.meta.url), { type: "module" });
  #started;

  /**
   * @param {WebAssembly.Module} module
   * @param {Catalog} catalog
   */
  constructor(module, catalog) {
    this.#started = this.#ask({ module, catalog }, PATIENCE_MILLISECONDS);
    // The failure is reported by whatever waits for the start.
    this.#started.catch(() => {});
  }

  /**
   * @param {Part} part
   * @param {Blob} file
   */
  async add(part, file) {
    await this.#started;
    await this.#ask({ part, file });
    this.parts.add(part);
  }

  /**
   * @param {SearchRequest} request
   * @returns {Promise<Answer | { objection: string }>}
   */
  search(request) {
    return this.#ask({ search: request });
  }

  stop() {
    this.#worker.terminate();
  }

  /**
   * @param {WorkerTask} task
   * @param {number} [patience] in milliseconds
   * @returns {Promise<any>}
   */
  #ask(task, patience) {
    return new Promise((resolve, reject) => {
      const { port1, port2 } = new MessageChannel();
      const fail = (/** @type {string} */ cause) => reject(new Error(`The search failed: ${cause}.`));
      if (patience) setTimeout(() => fail("its script did not arrive"), patience);
      this.#worker.onerror = () => fail("its script did not load");
      port1.onmessage = ({ data }) => {
        port1.close();
        if (data.error) fail(data.error);
        else resolve(data.result);
      };
      this.#worker.postMessage(task, [port2]);
    });
  }
}
