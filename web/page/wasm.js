// One instance of crates/recipes/browser. The page has one that reads names, and the worker one that searches.

/** @import { Call, Catalog, SearchModule } from "../types" */

export class Wasm {
  #exports;

  /**
   * @param {WebAssembly.Module} module
   * @param {Catalog} catalog
   */
  static async start(module, { vocabulary, lexicons }) {
    const wasm = new Wasm(/** @type {any} */ ((await WebAssembly.instantiate(module)).exports));
    wasm.#hand(new TextEncoder().encode(JSON.stringify({ vocabulary, lexicons })));
    if (!wasm.#exports.start()) throw new Error("its list of ingredients is damaged");
    return wasm;
  }

  /** @param {SearchModule} exports */
  constructor(exports) {
    this.#exports = exports;
  }

  /** @param {Uint8Array} bytes */
  #hand(bytes) {
    // Making room may move the memory, so the view is made afterwards.
    const start = this.#exports.buffer(bytes.length) >>> 0;
    new Uint8Array(this.#exports.memory.buffer, start, bytes.length).set(bytes);
  }

  /**
   * @param {"pack" | "unmatched" | "foods"} part
   * @param {Uint8Array} bytes
   */
  load(part, bytes) {
    this.#hand(bytes);
    if (!this.#exports[`load_${part}`]()) throw new Error("its index is damaged");
  }

  /** @param {Call} call */
  call(call) {
    this.#hand(new TextEncoder().encode(JSON.stringify(call)));
    const size = this.#exports.call();
    const start = this.#exports.buffer(size) >>> 0;
    const result = JSON.parse(new TextDecoder().decode(new Uint8Array(this.#exports.memory.buffer, start, size)));
    if (result === null) throw new Error("it could not read its input");
    return result;
  }
}
