// The list of cards, whose text arrives after their order does.

/** @import { Answer, CardText, Catalog } from "../types" */
/** @import { Dataset } from "./dataset.js" */
/** @import { Names } from "./names.js" */
import { card } from "./card.js";
import { byId } from "./dom.js";

/** Text is not fetched for results that the next keystroke replaces. */
const SETTLE_MILLISECONDS = 120;

export class Results {
  /** @type {Map<number, CardText>} */
  #texts = new Map();
  #timer = 0;

  /**
   * @param {Catalog} catalog
   * @param {Names} names
   * @param {Dataset} dataset
   * @param {(error: unknown) => void} failed
   */
  constructor(catalog, names, dataset, failed) {
    this.catalog = catalog;
    this.names = names;
    this.dataset = dataset;
    this.failed = failed;
    for (const [id, text] of catalog.examples.flatMap(({ texts }) => Object.entries(texts))) {
      this.#texts.set(Number(id), text);
    }
  }

  /** @param {Answer["recipes"]} recipes */
  show(recipes) {
    const draw = (/** @type {number} */ place) =>
      card(recipes[place], this.#texts.get(recipes[place].id), this.names, this.catalog);
    const cards = recipes.map((_, place) => draw(place));
    byId("cards").replaceChildren(...cards);
    const complete = async (/** @type {number} */ id, /** @type {number} */ place) => {
      try {
        this.#texts.set(id, await this.dataset.text(id));
        cards[place].replaceChildren(...draw(place).childNodes);
      } catch (error) {
        cards[place].firstElementChild?.append("This recipe did not load");
        if (cards[place].isConnected) this.failed(error);
      }
      cards[place].ariaBusy = "false";
    };
    clearTimeout(this.#timer);
    this.#timer = window.setTimeout(() => {
      recipes.forEach(({ id }, place) => this.#texts.has(id) || complete(id, place));
    }, SETTLE_MILLISECONDS);
  }
}
