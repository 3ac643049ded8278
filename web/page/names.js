// Names as people type them. The terminal's own code reads them; this only completes what is half typed.

/** @import { Catalog, Entry, Reader } from "../types" */
/** @import { Wasm } from "./wasm.js" */

const OFFERED = 7;

/** @param {string} text */
const fold = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().replace(/[\s_-]+/g, " ").trim();

/**
 * Names that start so, then those with an alias or a later word that does.
 * @param {[spelling: string, name: string][]} spellings the likeliest first
 */
function completer(spellings) {
  const folded = spellings.map(([spelling, name]) => ({ words: ` ${fold(spelling)}`, name }));
  return (/** @type {string} */ typed) => {
    const start = fold(typed);
    const names = folded.filter(({ words }) => start && words.includes(` ${start}`)).map(({ name }) => name);
    return [...new Set([...names.filter((name) => fold(name).startsWith(start)), ...names])].slice(0, OFFERED);
  };
}

export class Names {
  #wasm;

  /**
   * @param {Catalog} catalog
   * @param {Wasm} wasm
   */
  constructor({ vocabulary, aliases, frequency }, wasm) {
    this.#wasm = wasm;
    this.vocabulary = vocabulary;
    const spellings = [...vocabulary.map((name, id) => /** @type {const} */ ([name, id])), ...Object.entries(aliases)];
    spellings.sort(([, one], [, other]) => frequency[other] - frequency[one]);
    /** @type {Reader} */
    this.ingredients = {
      read: (typed) => wasm.call({ ingredient: typed }),
      complete: completer(spellings.map(([spelling, id]) => [spelling, this.spoken(id)])),
    };
    /** @type {string[]} */
    const foods = wasm.call("food_names");
    foods.sort((one, other) => one.length - other.length);
    /** @type {Reader} */
    this.exclusions = {
      read: (typed) => wasm.call({ exclusion: typed }),
      complete: completer(foods.map((name) => [name, name])),
    };
  }

  /** @param {number} id */
  spoken = (id) => this.vocabulary[id].replaceAll("_", " ");

  /**
   * @param {number} id
   * @returns {Entry}
   */
  entry = (id) => this.ingredients.read(this.vocabulary[id]);

  /**
   * Those of a recipe's lines that matched no name.
   * @param {string[]} lines
   * @returns {string[]}
   */
  unmatched(lines) {
    return this.#wasm.call({ unmatched: lines });
  }
}
