// The page's side of the worker.

/** @import { Answer, SearchRequest } from "../types" */

export class Engine {
  #worker = new Worker(new URL("worker.js", import.meta.url), { type: "module" });

  /**
   * @param {Blob} pack
   * @param {AbortSignal} [signal] stops the worker
   */
  static async load(pack, signal) {
    const engine = new Engine();
    try {
      await engine.#ask(pack, signal);
      return engine;
    } catch (error) {
      engine.#worker.terminate();
      throw error;
    }
  }

  /**
   * @param {SearchRequest} request
   * @returns {Promise<Answer>}
   */
  search(request) {
    return this.#ask(request);
  }

  /**
   * @param {Blob | SearchRequest} message
   * @param {AbortSignal} [signal]
   * @returns {Promise<any>}
   */
  #ask(message, signal) {
    return new Promise((resolve, reject) => {
      const { port1, port2 } = new MessageChannel();
      const fail = (cause = "it could not read its input") => reject(new Error(`The search failed: ${cause}.`));
      signal?.throwIfAborted();
      signal?.addEventListener("abort", () => reject(signal.reason));
      this.#worker.onerror = () => fail("its worker did not start");
      port1.onmessage = ({ data }) => {
        port1.close();
        if (data.result === null) fail(data.error);
        else resolve(data.result);
      };
      this.#worker.postMessage(message, [port2]);
    });
  }
}
