// A list that is edited through one text box: a combobox whose choices become chips.
// Every typed word stays in sight: one that is not understood becomes a chip with a question.

/** @import { Entry, Reader } from "../types" */
import { make } from "./dom.js";

const SEPARATOR = /[,;\n，、]/;
const ANSWERS = 4;

export class Chips {
  /** The chips are only a sample, which the first typing replaces. */
  isSample = false;
  /** @type {Entry[]} */
  #entries = [];
  /** @type {string[]} */
  #offered = [];
  /** The option that Enter would add, or -1 for the text as it stands. */
  #active = -1;
  #chips = make("div", { className: "chips" });
  #hint = make("div", { className: "hint", role: "status" });
  #list = make("ul", { role: "listbox", ariaLabel: "Suggestions", hidden: true, tabIndex: -1 });
  #input;
  #reader;
  #changed;

  /**
   * @param {HTMLInputElement} input
   * @param {Reader} reader
   * @param {() => void} changed
   */
  constructor(input, reader, changed) {
    this.#input = input;
    this.#reader = reader;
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
      input.setRangeText(`${pasted},`);
      this.#typed(input.value);
    });
    // Keeps the focus in the text box while an option or an answer is clicked.
    for (const element of [this.#list, this.#hint]) {
      element.addEventListener("mousedown", (event) => event.preventDefault());
    }
  }

  /** The chips, and what Enter would add to them, so that text left in the box counts. */
  get entries() {
    return [...this.#entries, ...this.#read(this.#offered[this.#active] ?? this.#input.value)];
  }

  /**
   * Replaces the list, and any typing, without reporting a change.
   * @param {Entry[]} entries
   */
  set(entries, isSample = false) {
    this.isSample = isSample;
    this.#input.value = "";
    this.#draw(entries);
    this.#offer([]);
  }

  /** @param {Entry} entry */
  add(entry) {
    this.#edit([...this.#entries, entry]);
  }

  /** @param {string} text */
  #read(text) {
    return text.trim() ? [this.#reader.read(text.trim())] : [];
  }

  /** @param {Entry[]} entries */
  #edit(entries) {
    this.isSample = false;
    this.#draw(entries);
    this.#ask();
    this.#changed();
  }

  /**
   * Puts a chip in place of the text in the box.
   * @param {string} text
   */
  #finish(text) {
    this.#input.value = "";
    this.#offer([]);
    this.#edit([...this.#entries, ...this.#read(text)]);
  }

  /** @param {Entry} entry */
  #remove(entry) {
    const place = this.#entries.indexOf(entry);
    const hadFocus = this.#chips.contains(document.activeElement);
    this.#edit(this.#entries.filter((other) => other !== entry));
    const buttons = this.#chips.querySelectorAll("button");
    if (hadFocus) (buttons[Math.min(place, buttons.length - 1)] ?? this.#input).focus();
  }

  /** @param {string} text */
  #typed(text) {
    const finished = text.split(SEPARATOR);
    const typing = finished.pop()?.trimStart() ?? "";
    if (finished.length) this.#input.value = typing;
    const [entry] = this.#read(typing);
    const exact = entry && !entry.question ? [entry.text] : [];
    const isNew = (/** @type {string} */ name) => this.isSample || this.#entries.every((it) => it.text !== name);
    const offered = [...new Set([...exact, ...this.#reader.complete(typing).filter(isNew)])];
    this.#offer(offered, exact.length || entry?.may_complete ? 0 : -1);
    this.#edit([...(this.isSample ? [] : this.#entries), ...finished.flatMap((part) => this.#read(part))]);
  }

  /** A whole name that was typed becomes a chip, even without Enter. */
  #left() {
    const [entry] = this.#read(this.#input.value);
    if (!entry) return;
    if (!entry.question) return this.#finish(this.#input.value);
    this.#offer([]);
    this.#changed();
  }

  /** @param {KeyboardEvent} event */
  #pressed(event) {
    if (event.isComposing) return;
    const last = this.#entries.at(-1);
    const count = this.#offered.length;
    if (event.key === "Backspace" && !this.#input.value && !event.repeat && last) return this.#remove(last);
    if (event.key === "Enter" && this.#input.value) return this.#finish(this.#offered[this.#active] ?? this.#input.value);
    if (!count || !["Escape", "ArrowDown", "ArrowUp"].includes(event.key)) return;
    event.preventDefault();
    if (event.key === "Escape") this.#offer([]);
    else if (event.key === "ArrowDown") this.#offer(this.#offered, (this.#active + 1) % count);
    else this.#offer(this.#offered, (Math.max(this.#active, 0) + count - 1) % count);
    this.#changed();
  }

  /** @param {Entry[]} entries */
  #draw(entries) {
    this.#entries = [...new Map(entries.map((entry) => [entry.text, entry])).values()];
    const chip = (/** @type {Entry} */ entry) => {
      const className = entry.question ? "chip unsure" : "chip";
      const onclick = () => this.#remove(entry);
      return make("button", { type: "button", className, ariaLabel: `Remove ${entry.text}`, onclick }, entry.text);
    };
    this.#chips.replaceChildren(...this.#entries.map(chip));
  }

  /** Asks about each chip that is not understood, and about the typing once nothing completes it. */
  #ask() {
    const typing = this.#offered.length ? [] : this.#read(this.#input.value);
    const unsure = [...this.#entries, ...typing].filter((entry) => entry.question);
    this.#hint.replaceChildren(...unsure.map((entry) => this.#question(entry)));
  }

  /** @param {Entry} entry */
  #question(entry) {
    const answer = (/** @type {string} */ label, /** @type {string} */ text) => {
      const onclick = () => {
        if (!this.#entries.includes(entry)) this.#finish(text);
        else this.#edit(this.#entries.flatMap((other) => (other === entry ? this.#read(text) : other)));
        this.#input.focus();
      };
      return make("button", { type: "button", onclick }, label);
    };
    const answers = entry.near.slice(0, ANSWERS).map((name) => answer(name, name));
    const question = answers.length ? `${entry.question} Did you mean:` : (entry.question ?? "");
    if (entry.literal) answers.push(answer("No, just this word", entry.literal));
    return make("p", {}, question, ...answers.flatMap((button) => [" ", button]));
  }

  /** @param {string[]} names */
  #offer(names, active = -1) {
    this.#offered = names;
    this.#active = active;
    const options = names.map((name, place) => {
      const properties = { id: `${this.#list.id}-${place}`, role: "option", ariaSelected: String(place === active) };
      return make("li", { ...properties, onclick: () => this.#finish(name) }, name);
    });
    this.#list.replaceChildren(...options);
    this.#list.hidden = !names.length;
    this.#input.ariaExpanded = String(names.length > 0);
    this.#input.setAttribute("aria-activedescendant", options[active]?.id ?? "");
    this.#ask();
  }
}
