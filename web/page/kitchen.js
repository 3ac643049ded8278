// The form: what is at hand, and the limits.

/** @import { Catalog, SearchRequest } from "../types" */
/** @import { Names } from "./names.js" */
import { Chips } from "./chips.js";
import { byId } from "./dom.js";

/** @param {string} id */
const number = (id) => (byId(id).value === "" ? null : Number(byId(id).value));

export class Kitchen {
  #form = /** @type {HTMLFormElement} */ (document.getElementById("kitchen"));

  /**
   * @param {Catalog} catalog
   * @param {Names} names
   * @param {() => void} changed
   */
  constructor(catalog, names, changed) {
    this.catalog = catalog;
    this.names = names;
    this.pantry = new Chips(byId("pantry"), names, changed);
    this.required = new Chips(byId("required"), names, changed);
    this.excluded = new Chips(byId("excluded"), names, changed);
    for (const id of ["missing", "order", "minutes", "servings", "staples", "linked"]) {
      byId(id).addEventListener("input", changed);
    }
    this.#form.addEventListener("submit", (event) => event.preventDefault());
    if (!catalog.ranker) byId("order").firstElementChild?.remove();
    byId("order").lastElementChild?.toggleAttribute("selected", !catalog.prefers_learned);
    byId("linked-row").hidden = !catalog.has_links;
    byId("staple-names").textContent = `I also have ${catalog.staples.map(names.spoken).join(", ")}`;
    byId("staples").parentElement?.toggleAttribute("hidden", !catalog.staples.length);
    byId("limits").toggleAttribute("open", matchMedia("(width >= 56rem)").matches);
  }

  /**
   * Starts again from a pantry, with the limits that the examples were ranked under.
   * @param {number[]} pantry
   */
  reset(pantry) {
    this.#form.reset();
    this.pantry.set(pantry);
    this.required.set([]);
    this.excluded.set([]);
  }

  /** Leaving out peanuts leaves out peanut butter too, unless that is required. */
  alsoLeftOut() {
    const named = [...this.excluded.tentative, ...this.required.tentative];
    const longer = new Set(this.excluded.tentative.flatMap((id) => this.catalog.longer_names[id] ?? []));
    return [...longer].filter((id) => !named.includes(id));
  }

  /** @returns {SearchRequest} */
  request() {
    return {
      pantry: this.pantry.tentative,
      staples: byId("staples").checked ? this.catalog.staples : [],
      must_use: this.required.tentative,
      exclude: [...this.excluded.tentative, ...this.alsoLeftOut()],
      max_missing: number("missing"),
      max_minutes: number("minutes"),
      min_servings: number("servings"),
      readable: this.catalog.has_links && byId("linked").checked,
      ranker: byId("order").value === "learned" ? this.catalog.ranker : null,
    };
  }

  /** Why there is nothing to search for, if that is so. */
  objection() {
    const { pantry, must_use: required, exclude } = this.request();
    const both = required.find((id) => exclude.includes(id));
    if (both !== undefined) return `You both require and leave out ${this.names.spoken(both)}.`;
    const wrong = ["minutes", "servings"].find((id) => !byId(id).validity.valid);
    if (wrong) return `Give the ${wrong} as a whole number from 1 to ${byId(wrong).max}.`;
    if ([...pantry, ...required].every((id) => exclude.includes(id))) return "Add an ingredient to begin.";
  }
}
