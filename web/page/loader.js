// Gets the parts of the index that a search needs into the worker, and shows how that goes.

/** @import { Catalog, Part, SearchRequest, Watch } from "../types" */
/** @import { Dataset } from "./dataset.js" */
import { byId, counted } from "./dom.js";
import { downloadChecked } from "./download.js";
import { Engine } from "./engine.js";

/** More than this is downloaded only when the visitor says so. */
const UNASKED_BYTES = 1e6;

/** @param {number} bytes */
const megabytes = (bytes) => `${(bytes / 1e6).toFixed(1)} MB`;

export class Loader {
  /** @type {Engine | undefined} */
  #engine;
  /** @type {AbortController | undefined} */
  #loading;
  /** What the latest search lacked. @type {Part[]} */
  #lacking = [];
  #wasCancelled = false;

  /**
   * @param {WebAssembly.Module} module
   * @param {Catalog} catalog
   * @param {Dataset} dataset
   * @param {(error?: unknown) => void} ended called when a download has finished, failed or been cancelled
   */
  constructor(module, catalog, dataset, ended) {
    this.module = module;
    this.catalog = catalog;
    this.dataset = dataset;
    this.ended = ended;
    byId("start").onclick = () => this.load();
    byId("cancel").onclick = () => this.#loading?.abort();
  }

  get isBusy() {
    return Boolean(this.#loading);
  }

  /**
   * Gives nothing if the index is not here yet, and then fetches it or offers to.
   * @param {SearchRequest} request
   */
  async search(request) {
    /** @type {Part[]} */
    const needed = request.without.length ? ["pack", "unmatched", "foods"] : ["pack", "unmatched"];
    this.#lacking = needed.filter((part) => !this.#engine?.parts.has(part));
    if (!this.#lacking.length) return this.#engine?.search(request).catch((error) => this.#discard(error));
    if (this.#loading) return;
    if (this.#wasCancelled || this.#size() > UNASKED_BYTES) this.#offer();
    else this.load();
  }

  /** Takes back an offer to download. */
  withdraw() {
    this.#lacking = [];
    byId("download").hidden = !this.#loading;
  }

  /** Fetches what the latest search lacked. */
  async load() {
    if (this.#loading) return;
    const { signal } = (this.#loading = new AbortController());
    const size = this.#size();
    let received = 0;
    const progress = (/** @type {number} */ bytes) => this.#drawProgress((received += bytes), size);
    progress(0);
    let failure;
    try {
      const engine = (this.#engine ??= new Engine(this.module, this.catalog));
      for (const part of this.#lacking) {
        const file = await this.#fetch(part, { signal, progress });
        await engine.add(part, file).catch((error) => this.#discard(error));
      }
    } catch (error) {
      if (!signal.aborted) failure = error;
    }
    this.#wasCancelled = signal.aborted;
    this.#loading = undefined;
    byId("download").hidden = true;
    this.ended(failure);
  }

  /**
   * A worker that has failed is not asked again.
   * @param {unknown} error
   * @returns {never}
   */
  #discard(error) {
    this.#engine?.stop();
    this.#engine = undefined;
    throw error;
  }

  /**
   * @param {Part} part
   * @param {Watch} watch
   */
  #fetch(part, watch) {
    if (part === "pack") return this.dataset.file("index/search.bin.gz", watch);
    const { file, sha256 } = this.catalog.lines[part];
    return downloadChecked(file, sha256, watch);
  }

  #size() {
    const sizes = this.#lacking.map((it) => (it === "pack" ? this.catalog.search_bytes : this.catalog.lines[it].bytes));
    return sizes.reduce((sum, size) => sum + size, 0);
  }

  #offer() {
    const what = this.#lacking.includes("pack") ? "The index of" : "The list of foods in";
    this.#draw(`${what} ${counted(this.catalog.records, "recipe")} is ${megabytes(this.#size())}.`);
  }

  /**
   * @param {number} received
   * @param {number} size
   */
  #drawProgress(received, size) {
    Object.assign(byId("progress"), { max: size, value: received });
    this.#draw(received < size ? `Downloading: ${megabytes(received)} of ${megabytes(size)}` : "Checking and unpacking…");
  }

  /** @param {string} text */
  #draw(text) {
    byId("download").hidden = false;
    byId("download-text").textContent = text;
    byId("start").hidden = this.isBusy;
    byId("cancel").hidden = byId("progress").hidden = !this.isBusy;
  }
}
