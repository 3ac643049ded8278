// The form: what is at hand, and the limits.

/** @import { Catalog, Example, SearchRequest } from "../types" */
/** @import { Names } from "./names.js" */
import { Chips } from "./chips.js";
import { byId, counted } from "./dom.js";

const VALUES = ["missing", "order", "minutes", "servings"];
const CHECKS = ["staples", "linked"];

/** @param {string} id */
const number = (id) => (byId(id).value === "" ? null : Number(byId(id).value));

/** @param {string} id */
const setting = (id) => (CHECKS.includes(id) ? String(byId(id).checked) : byId(id).value);

/** @param {Chips} chips */
const ids = (chips) => [...new Set(chips.entries.flatMap(({ id }) => id ?? []))];

/** @param {Chips} chips */
const texts = (chips) => [...new Set(chips.entries.map(({ text }) => text))];

export class Kitchen {
  /** Each control's setting when the page opens. The examples were ranked under these. */
  #usual;

  /**
   * @param {Catalog} catalog
   * @param {Names} names
   * @param {() => void} changed
   */
  constructor(catalog, names, changed) {
    this.catalog = catalog;
    this.names = names;
    this.pantry = new Chips(byId("pantry"), names.ingredients, changed);
    this.required = new Chips(byId("required"), names.ingredients, changed);
    this.excluded = new Chips(byId("excluded"), names.exclusions, changed);
    for (const id of [...VALUES, ...CHECKS]) byId(id).addEventListener("input", changed);
    byId("kitchen").addEventListener("submit", (event) => event.preventDefault());
    if (!catalog.ranker) byId("order").firstElementChild?.remove();
    byId("order").value = catalog.prefers_learned ? "learned" : "baseline";
    byId("linked-row").hidden = !catalog.has_links;
    byId("staple-names").textContent = `I also have ${catalog.staples.map(names.spoken).join(", ")}`;
    byId("staples").parentElement?.toggleAttribute("hidden", !catalog.staples.length);
    byId("limits").toggleAttribute("open", matchMedia("(width >= 56rem)").matches);
    this.#usual = new Map([...VALUES, ...CHECKS].map((id) => [id, setting(id)]));
  }

  /**
   * Replaces the pantry, and keeps the limits.
   * @param {number[]} pantry
   */
  stock(pantry, isSample = false) {
    this.pantry.set(pantry.map(this.names.entry), isSample);
  }

  /** All that differs from a first visit. */
  state() {
    const state = new URLSearchParams();
    const pantry = texts(this.pantry);
    if (!this.pantry.isSample) (pantry.length ? pantry : [""]).forEach((text) => state.append("have", text));
    texts(this.required).forEach((text) => state.append("use", text));
    texts(this.excluded).forEach((text) => state.append("without", text));
    for (const [id, usual] of this.#usual) if (setting(id) !== usual) state.append(id, setting(id));
    return state;
  }

  /** @param {URLSearchParams} state */
  restore(state) {
    const { ingredients, exclusions } = this.names;
    const listed = (/** @type {string} */ key) => state.getAll(key).filter((text) => text.trim());
    if (state.has("have")) this.pantry.set(listed("have").map(ingredients.read));
    else this.stock(this.catalog.examples[0]?.pantry ?? [], true);
    this.required.set(listed("use").map(ingredients.read));
    this.excluded.set(listed("without").map(exclusions.read));
    for (const [id, usual] of this.#usual) {
      const wanted = state.get(id) ?? usual;
      if (CHECKS.includes(id)) byId(id).checked = wanted === "true";
      else byId(id).value = wanted;
      // A list has no such choice.
      if (byId(id).matches("select:not(:has(:checked))")) byId(id).value = usual;
    }
  }

  /** @param {Example} example */
  hasPantryOf({ pantry }) {
    const mine = ids(this.pantry);
    return mine.length === pantry.length && pantry.every((id) => mine.includes(id));
  }

  hasUsualLimits() {
    return [...this.state().keys()].every((key) => key === "have");
  }

  /** Lists the limits where they show even when they are folded away. */
  drawLimits() {
    const { max_missing: missing, max_minutes: minutes, min_servings: servings, staples, readable } = this.request();
    const listed = (/** @type {string} */ label, /** @type {Chips} */ chips) =>
      chips.entries.length && `${label} ${texts(chips).join(", ")}`;
    const limits = [
      listed("without", this.excluded),
      listed("must use", this.required),
      missing !== null && (missing ? `at most ${missing} missing` : "nothing missing"),
      minutes !== null && `at most ${counted(minutes, "minute")}`,
      servings !== null && `serves ${servings} or more`,
      staples.length && "staples assumed",
      readable && "with a link",
    ];
    byId("in-force").textContent = limits.filter(Boolean).join(" · ");
    byId("left-out").textContent = this.excluded.entries.flatMap(({ meaning }) => meaning ?? []).join(" ");
  }

  /** @returns {SearchRequest} */
  request() {
    return {
      pantry: ids(this.pantry),
      staples: byId("staples").checked ? this.catalog.staples : [],
      must_use: ids(this.required),
      without: texts(this.excluded),
      max_missing: number("missing"),
      max_minutes: number("minutes"),
      min_servings: number("servings"),
      readable: this.catalog.has_links && byId("linked").checked,
      ranker: byId("order").value === "learned" ? this.catalog.ranker : null,
    };
  }

  /** Why there is nothing to search for, if that is so. A limit that is not understood is never passed over. */
  objection() {
    for (const [label, chips] of Object.entries({ "Leave out": this.excluded, "Must use": this.required })) {
      const unsure = chips.entries.find(({ question }) => question);
      if (unsure) return `“${unsure.text}” under ${label} is not understood. Correct or remove it.`;
    }
    const wrong = ["minutes", "servings"].find((id) => !byId(id).validity.valid);
    if (wrong) return `Give the ${wrong} as a whole number from 1 to ${byId(wrong).max}.`;
    if (!ids(this.pantry).length && !ids(this.required).length) return "Add an ingredient to begin.";
  }
}
