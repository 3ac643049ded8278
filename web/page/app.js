// Ties the form, the index and the results together. index.html reports a failure to start.

/** @import { Answer, Catalog } from "../types" */
import { readAddress, writeAddress } from "./address.js";
import { Dataset } from "./dataset.js";
import { byId, counted, make } from "./dom.js";
import { download } from "./download.js";
import { Kitchen } from "./kitchen.js";
import { Loader } from "./loader.js";
import { Names } from "./names.js";
import { Results } from "./results.js";
import { Wasm } from "./wasm.js";

const FIRST_CARDS = 6;
const MORE_CARDS = 24;
const MOST_CARDS = 100;

/** @type {Answer} */
const NO_ANSWER = { feasible: 0, unreadable: 0, cards: 0, recipes: [], suggestions: [] };

/** @param {unknown} error */
function fail(error) {
  byId("failure-text").textContent = error instanceof Error ? error.message : String(error);
  byId("failure").hidden = false;
}

/**
 * How the cards stand to the count.
 * @param {Answer} answer
 * @param {number} shown
 */
function remarks({ feasible, unreadable, cards }, shown) {
  const merged = cards < MOST_CARDS ? feasible - cards : 0;
  return [
    (shown < cards || cards === MOST_CARDS) && `Showing the best ${shown}.`,
    merged && `Not counted: ${counted(merged, "recipe")} with the same ingredients as one of these.`,
    unreadable && `Left out to be safe: ${counted(unreadable, "recipe")} with a line or language that could not be read.`,
  ];
}

class App {
  #shown = FIRST_CARDS;
  #isSearching = false;
  #isStale = false;

  /**
   * @param {Catalog} catalog
   * @param {WebAssembly.Module} module
   * @param {Names} names
   */
  constructor(catalog, module, names) {
    const dataset = new Dataset(catalog);
    this.catalog = catalog;
    this.names = names;
    this.loader = new Loader(module, catalog, dataset, (error) => (error ? this.#giveUp(error) : this.#refresh()));
    this.results = new Results(catalog, names, dataset, fail);
    this.kitchen = new Kitchen(catalog, names, () => this.#change());
    this.exampleButtons = catalog.examples.map(({ label, pantry }) =>
      make("button", { type: "button", onclick: () => this.#stock(pantry) }, label),
    );
    byId("examples").append(...this.exampleButtons);
    byId("generated").hidden = !catalog.generated;
    Object.assign(byId("dataset"), { href: dataset.home, target: "_blank", hidden: !catalog.dataset.repo });
    byId("clear").onclick = () => {
      this.#stock([]);
      byId("pantry").focus();
    };
    byId("more").onclick = () => this.#showMore();
    byId("retry").onclick = () => this.#refresh();
    // Following the link would replace the fragment.
    byId("skip").onclick = (event) => {
      event.preventDefault();
      byId("results").focus();
    };
    addEventListener("popstate", () => this.restore());
  }

  restore() {
    this.kitchen.restore(readAddress());
    this.#change();
  }

  /** @param {number[]} pantry */
  #stock(pantry) {
    this.kitchen.stock(pantry);
    this.#change(true);
  }

  /** @param {boolean} isStep whether Back should undo it */
  #change(isStep = false) {
    writeAddress(this.kitchen.state(), isStep);
    this.kitchen.drawLimits();
    this.catalog.examples.forEach((example, place) => {
      this.exampleButtons[place].ariaPressed = String(this.kitchen.hasPantryOf(example));
    });
    this.#shown = FIRST_CARDS;
    this.#refresh();
  }

  /** The focus goes to the first new card, so that the keyboard carries on from there. */
  async #showMore() {
    const shown = byId("cards").children.length;
    this.#shown = shown + MORE_CARDS;
    await this.#refresh();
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
      await this.#answer().catch((error) => this.#giveUp(error));
    }
    this.#isSearching = false;
    byId("results").ariaBusy = String(this.loader.isBusy);
  }

  async #answer() {
    byId("failure").hidden = true;
    this.loader.withdraw();
    const objection = this.kitchen.objection();
    if (objection) return this.#draw(objection);
    const answer = this.#readyAnswer() ?? (await this.loader.search(this.kitchen.request()));
    if (!answer) return this.#draw("Searching your own kitchen needs the index.");
    if ("objection" in answer) return this.#draw(answer.objection);
    if (!answer.feasible) return this.#draw("Nothing fits. Add ingredients, or loosen a limit.", answer);
    // Short of a full list, the count is that of the cards.
    this.#draw(`${counted(answer.cards < MOST_CARDS ? answer.cards : answer.feasible, "recipe")} within reach`, answer);
  }

  /** An example's first cards come with the page. */
  #readyAnswer() {
    if (this.#shown > FIRST_CARDS || !this.kitchen.hasUsualLimits()) return;
    return this.catalog.examples.find((example) => this.kitchen.hasPantryOf(example))?.answer;
  }

  /**
   * The cards of an earlier search may break the newest limits, so they go.
   * @param {unknown} error
   */
  #giveUp(error) {
    this.#draw("The search could not be made.");
    byId("results").ariaBusy = "false";
    fail(error);
  }

  /** @param {string} status */
  #draw(status, answer = NO_ANSWER) {
    const recipes = answer.recipes.slice(0, this.#shown);
    byId("status").textContent = status;
    byId("remarks").textContent = remarks(answer, recipes.length).filter(Boolean).join(" ");
    this.results.show(recipes);
    byId("more").hidden = recipes.length >= answer.cards;
    const hadFocus = byId("suggestions").contains(document.activeElement);
    const buttons = answer.suggestions.map(this.names.entry).map((entry) =>
      make("button", { type: "button", onclick: () => this.kitchen.pantry.add(entry) }, `+ ${entry.text}`),
    );
    byId("suggestions").replaceChildren(...buttons);
    byId("ideas").hidden = !buttons.length;
    if (hadFocus) (buttons[0] ?? byId("pantry")).focus();
  }
}

const [catalogFile, code] = await Promise.all([download("catalog.json"), download("search.wasm")]);
/** @type {Catalog} */
const catalog = JSON.parse(await catalogFile.text());
const module = await WebAssembly.compile(await code.arrayBuffer());
new App(catalog, module, new Names(catalog, await Wasm.start(module, catalog))).restore();
