// Ingredient names as people type them.

/** @import { Catalog } from "../types" */

const OFFERED = 7;

/** @param {string} text */
const fold = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().replace(/[\s_-]+/g, " ").trim();

export class Names {
  /** @param {Catalog} catalog */
  constructor({ vocabulary, aliases, frequency }) {
    this.vocabulary = vocabulary;
    this.spellings = [...vocabulary.map((name, id) => /** @type {const} */ ([name, id])), ...Object.entries(aliases)]
      .map(([name, id]) => ({ text: fold(name), id }))
      .sort((a, b) => frequency[b.id] - frequency[a.id]);
  }

  /** @param {number} id */
  spoken = (id) => this.vocabulary[id].replaceAll("_", " ");

  /**
   * The ingredient with exactly this name or alias, or with its singular.
   * @param {string} typed
   */
  exact(typed) {
    const text = fold(typed);
    const forms = [text, text.replace(/s$/, ""), text.replace(/es$/, ""), text.replace(/ies$/, "y")];
    return forms.map((form) => this.spellings.find((spelling) => spelling.text === form)?.id).find((id) => id !== undefined);
  }

  /**
   * The exact name, then names that start so, then names with a word that does; the commonest of each first.
   * @param {string} typed
   */
  matching(typed) {
    const text = fold(typed);
    if (!text) return [];
    const within = this.spellings.filter((spelling) => ` ${spelling.text}`.includes(` ${text}`));
    const isOwn = (/** @type {{ id: number }} */ { id }) => fold(this.vocabulary[id]).startsWith(text);
    const ids = [this.exact(typed) ?? [], [...within.filter(isOwn), ...within].map(({ id }) => id)].flat();
    return [...new Set(ids)].slice(0, OFFERED);
  }
}
