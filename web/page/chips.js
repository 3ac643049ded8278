// A list of ingredients that is edited through one text box: a combobox whose choices become chips.

/** @import { Names } from "./names.js" */
import { make } from "./dom.js";

const MOST = 100;
const SEPARATOR = /[,;\n，、]/;

export class Chips {
  /** @type {number[]} */
  ids = [];
  /** @type {number[]} */
  #offered = [];
  #active = 0;
  #chips = make("div", { className: "chips" });
  #hint = make("span", { className: "hint", role: "status" });
  #list = make("ul", { role: "listbox", ariaLabel: "Ingredients", hidden: true, tabIndex: -1 });
  #input;
  #names;
  #changed;

  /**
   * @param {HTMLInputElement} input
   * @param {Names} names
   * @param {() => void} changed
   */
  constructor(input, names, changed) {
    this.#input = input;
    this.#names = names;
    this.#changed = changed;
    this.#list.id = `${input.id}-options`;
    Object.assign(input, { role: "combobox", ariaAutoComplete: "list", ariaExpanded: "false", autocapitalize: "none" });
    // A spelling service could be sent what is typed.
    input.spellcheck = false;
    input.setAttribute("aria-controls", this.#list.id);
    input.before(this.#chips);
    input.after(this.#list, this.#hint);
    input.addEventListener("input", () => this.#typed(input.value));
    input.addEventListener("keydown", (event) => this.#pressed(event));
    input.addEventListener("blur", () => this.#left());
    input.addEventListener("paste", (event) => {
      // A text box would join the lines of a pasted list.
      const pasted = event.clipboardData?.getData("text") ?? "";
      if (!SEPARATOR.test(pasted)) return;
      event.preventDefault();
      this.#typed(`${input.value}${pasted},`);
    });
    // Keeps the focus in the text box while an option is clicked.
    this.#list.addEventListener("mousedown", (event) => event.preventDefault());
  }

  /** With the option that Enter would add, so that results follow the typing. */
  get tentative() {
    return [...this.ids, ...this.#offered.slice(this.#active, this.#active + 1)].slice(0, MOST);
  }

  /**
   * Replaces the list without reporting a change.
   * @param {number[]} ids
   * @param {string} typed what stays in the text box
   */
  set(ids, typed = "") {
    const distinct = [...new Set(ids)];
    this.ids = distinct.slice(0, MOST);
    this.#input.value = typed;
    this.#hint.textContent = distinct.length > MOST ? `A list holds at most ${MOST} ingredients.` : "";
    const chip = (/** @type {number} */ id) => {
      const name = this.#names.spoken(id);
      const onclick = () => this.#remove(id);
      return make("button", { type: "button", className: "chip", ariaLabel: `Remove ${name}`, onclick }, name);
    };
    this.#chips.replaceChildren(...this.ids.map(chip));
    this.#offer([]);
  }

  /** @param {number} id */
  add(id) {
    this.set([...this.ids, id]);
    this.#changed();
  }

  /** @param {number} id */
  #remove(id) {
    const [place, hadFocus] = [this.ids.indexOf(id), this.#chips.contains(document.activeElement)];
    this.set(this.ids.filter((other) => other !== id));
    if (hadFocus) (this.#chips.querySelectorAll("button")[Math.min(place, this.ids.length - 1)] ?? this.#input).focus();
    this.#changed();
  }

  /** @param {string} text */
  #typed(text) {
    const finished = text.split(SEPARATOR).map((part) => part.trimStart());
    const typing = finished.pop() ?? "";
    const unknown = finished.filter((name) => name && this.#names.exact(name) === undefined);
    if (finished.length) this.set([...this.ids, ...finished.flatMap((name) => this.#names.exact(name) ?? [])], typing);
    const matching = this.#names.matching(typing);
    this.#offer(matching.filter((id) => !this.ids.includes(id) || id === this.#names.exact(typing)));
    if (typing && !matching.length) unknown.push(typing);
    if (unknown.length) this.#hint.textContent = `Not a known ingredient: ${unknown.join(", ")}`;
    else if (!finished.length) this.#hint.textContent = "";
    this.#changed();
  }

  /** A whole name that was typed counts, even without Enter. */
  #left() {
    if (!this.#offered.length) return;
    const id = this.#names.exact(this.#input.value);
    if (id === undefined) this.#offer([]);
    else this.set([...this.ids, id]);
    this.#changed();
  }

  /** @param {KeyboardEvent} event */
  #pressed(event) {
    const [count, last] = [this.#offered.length, this.ids.at(-1)];
    if (event.isComposing) return;
    if (event.key === "Backspace" && !this.#input.value && !event.repeat && last !== undefined) return this.#remove(last);
    if (!count || !["Enter", "Escape", "ArrowDown", "ArrowUp"].includes(event.key)) return;
    event.preventDefault();
    if (event.key === "Enter") return this.add(this.#offered[this.#active]);
    if (event.key === "Escape") this.#offer([]);
    else this.#offer(this.#offered, (this.#active + (event.key === "ArrowDown" ? 1 : count - 1)) % count);
    this.#changed();
  }

  /** @param {number[]} ids */
  #offer(ids, active = 0) {
    [this.#offered, this.#active] = [ids, active];
    const options = ids.map((id, place) => {
      const properties = { id: `${this.#list.id}-${place}`, role: "option", ariaSelected: String(place === active) };
      return make("li", { ...properties, onclick: () => this.add(id) }, this.#names.spoken(id));
    });
    this.#list.replaceChildren(...options);
    this.#list.hidden = !ids.length;
    this.#input.ariaExpanded = String(ids.length > 0);
    this.#input.setAttribute("aria-activedescendant", options[active]?.id ?? "");
  }
}
