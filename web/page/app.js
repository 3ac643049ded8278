// Ties the form, the index and the results together.

/** @import { Answer, Catalog, Example } from "../types" */
import { Dataset } from "./dataset.js";
import { byId, counted, make } from "./dom.js";
import { Engine } from "./engine.js";
import { Kitchen } from "./kitchen.js";
import { Names } from "./names.js";
import { Results } from "./results.js";

const FIRST_CARDS = 6;
const MORE_CARDS = 24;
const MOST_CARDS = 100;

/** A larger index is downloaded only when the visitor says so. */
const UNASKED_BYTES = 1e6;

/** @param {number} bytes */
const megabytes = (bytes) => `${(bytes / 1e6).toFixed(1)} MB`;

/** @param {unknown} error */
function fail(error) {
  byId("failure-text").textContent = error instanceof Error ? error.message : String(error);
  byId("failure").hidden = false;
}

class App {
  /** @type {Engine | undefined} */
  #engine;
  /** @type {AbortController | undefined} */
  #loading;
  /** The example on show, until anything is changed. @type {Example | undefined} */
  #example;
  #shown = FIRST_CARDS;
  #isSearching = false;
  #isStale = false;
  /** Whether to wait for the visitor's word before downloading. */
  #asksFirst;

  /** @param {Catalog} catalog */
  constructor(catalog) {
    this.catalog = catalog;
    this.names = new Names(catalog);
    this.dataset = new Dataset(catalog);
    this.results = new Results(catalog, this.names, this.dataset, fail);
    this.kitchen = new Kitchen(catalog, this.names, () => this.#change());
    this.#asksFirst = catalog.search_bytes > UNASKED_BYTES;
    this.exampleButtons = catalog.examples.map((example) =>
      make("button", { type: "button", onclick: () => this.start(example) }, example.label),
    );
    byId("examples").append(...this.exampleButtons);
    byId("generated").hidden = !catalog.generated;
    Object.assign(byId("dataset"), { href: this.dataset.home, target: "_blank", hidden: !catalog.dataset.repo });
    byId("clear").onclick = () => {
      this.start(undefined);
      byId("pantry").focus();
    };
    byId("more").onclick = () => this.#showMore();
    byId("start").onclick = () => this.#load();
    byId("cancel").onclick = () => this.#loading?.abort();
    byId("retry").onclick = () => (this.#engine ? this.#refresh() : this.#load());
  }

  /** @param {Example | undefined} example */
  start(example) {
    this.kitchen.reset(example?.pantry ?? []);
    this.#change(example);
  }

  /** @param {Example} [example] */
  #change(example, shown = FIRST_CARDS) {
    [this.#example, this.#shown] = [example, shown];
    this.exampleButtons.forEach((button, place) => {
      button.ariaPressed = String(this.catalog.examples[place] === example);
    });
    return this.#refresh();
  }

  /** The focus goes to the first new card, so that the keyboard carries on from there. */
  async #showMore() {
    const shown = byId("cards").children.length;
    await this.#change(undefined, shown + MORE_CARDS);
    /** @type {HTMLElement | undefined} */ (byId("cards").children[shown])?.focus();
  }

  /** One search runs at a time, and only the newest that waits is kept. */
  async #refresh() {
    this.#isStale = true;
    if (this.#isSearching) return;
    this.#isSearching = true;
    byId("results").ariaBusy = "true";
    while (this.#isStale) {
      this.#isStale = false;
      await this.#answer().catch(fail);
    }
    this.#isSearching = false;
    byId("results").ariaBusy = String(Boolean(this.#loading));
  }

  async #answer() {
    const objection = this.kitchen.objection();
    const alsoLeftOut = this.kitchen.alsoLeftOut().map(this.names.spoken).join(", ");
    byId("also-left-out").textContent = alsoLeftOut && `Also left out: ${alsoLeftOut}`;
    byId("failure").hidden = true;
    if (objection) return this.#draw(objection);
    const answer = this.#example?.answer ?? (await this.#engine?.search(this.kitchen.request()));
    if (answer?.feasible === 0) return this.#draw("Nothing fits. Add ingredients, or loosen a limit.", answer);
    if (answer) return this.#draw(`${counted(answer.feasible, "recipe")} within reach`, answer);
    this.#draw("Searching your own kitchen needs the index.");
    if (this.#asksFirst) this.#drawDownload();
    else this.#load();
  }

  /**
   * @param {string} status
   * @param {Answer} answer
   */
  #draw(status, { feasible, recipes, suggestions } = { feasible: 0, recipes: [], suggestions: [] }) {
    byId("status").textContent = status;
    this.results.show(recipes.slice(0, this.#shown));
    byId("more").hidden = this.#shown >= Math.min(MOST_CARDS, this.#example ? feasible : recipes.length);
    const hadFocus = byId("suggestions").contains(document.activeElement);
    const buttons = suggestions.map((id) =>
      make("button", { type: "button", onclick: () => this.kitchen.pantry.add(id) }, `+ ${this.names.spoken(id)}`),
    );
    byId("suggestions").replaceChildren(...buttons);
    byId("ideas").hidden = !buttons.length;
    if (hadFocus) (buttons[0] ?? byId("pantry")).focus();
  }

  /** @param {number} [received] */
  #drawDownload(received) {
    const { records, search_bytes: size } = this.catalog;
    byId("download").hidden = Boolean(this.#engine);
    byId("start").hidden = Boolean(this.#loading);
    byId("cancel").hidden = byId("progress").hidden = !this.#loading;
    if (!this.#loading) {
      byId("download-text").textContent = `The index of ${counted(records, "recipe")} is ${megabytes(size)}.`;
    } else if (received !== undefined) {
      Object.assign(byId("progress"), { max: size, value: received });
      const progress = `Downloading: ${megabytes(received)} of ${megabytes(size)}`;
      byId("download-text").textContent = received < size ? progress : "Checking and unpacking…";
    }
  }

  async #load() {
    if (this.#loading) return;
    const { signal } = (this.#loading = new AbortController());
    byId("failure").hidden = true;
    this.#drawDownload(0);
    try {
      const pack = await this.dataset.file("index/search.bin.gz", { signal, progress: (it) => this.#drawDownload(it) });
      this.#engine = await Engine.load(pack, signal);
    } catch (error) {
      this.#asksFirst = true;
      if (!signal.aborted) fail(error);
    }
    this.#loading = undefined;
    this.#drawDownload();
    if (this.#engine) await this.#refresh();
    else byId("results").ariaBusy = "false";
  }
}

try {
  /** @type {Catalog} */
  const catalog = await (await fetch("catalog.json")).json();
  new App(catalog).start(catalog.examples[0]);
} catch (error) {
  byId("retry").onclick = () => location.reload();
  fail(`This page could not start: ${error}`);
}
