// One recipe on the page.

/** @import { CardText, Catalog, Match } from "../types" */
/** @import { Names } from "./names.js" */
import { counted, make } from "./dom.js";

/** @param {number} total */
function duration(total) {
  const [hours, minutes] = [Math.floor(Math.ceil(total) / 60), Math.ceil(total) % 60];
  return [hours && `${hours} h`, minutes && `${minutes} min`].filter(Boolean).join(" ");
}

/**
 * Only an http(s) address becomes a link.
 * @param {string | null} link
 */
function anchor(link) {
  if (!link || !/^https?:\/\//i.test(link) || !URL.canParse(link)) return [];
  const properties = { href: link, target: "_blank", rel: "noopener noreferrer" };
  return [make("a", properties, `Read it at ${new URL(link).hostname.replace(/^www\./, "")}`)];
}

/**
 * Without `text`, the card shows what the index knows and waits for the rest.
 * @param {Match} match
 * @param {CardText | undefined} text
 * @param {Names} names
 * @param {Catalog} catalog
 */
export function card({ id, minutes, servings, have, need, unmatched }, text, names, { credits }) {
  const listed = (/** @type {string} */ label, /** @type {string[]} */ items) =>
    make("p", { className: label.split(" ")[0].toLowerCase() }, make("b", {}, `${label} `), items.join(", "));
  // A line that matched no name is needed too.
  const needs = need.map(names.spoken);
  if (unmatched && text) needs.push(...names.unmatched(text.lines).map((line) => `“${line}”`));
  else if (unmatched) needs.push(counted(unmatched, "other ingredient"));
  const facts = [minutes ? duration(minutes) : "Time not stated", servings && `Serves ${servings}`];
  const element = make(
    "li",
    { className: "card", ariaBusy: String(!text), tabIndex: -1 },
    make("h2", { dir: "auto" }, text ? (text.title ?? "Untitled recipe") : ""),
    make("p", { className: "facts" }, facts.filter(Boolean).join(" · ")),
    listed(needs.length ? "Have" : "Have it all:", have.map(names.spoken)),
    ...(needs.length ? [listed("Need", needs)] : []),
  );
  element.dataset.id = String(id);
  if (text) {
    const { name, license } = credits[text.credit];
    element.append(
      make("ul", {}, ...text.lines.map((line) => make("li", { dir: "auto" }, line))),
      make("p", { className: "credit" }, ...anchor(text.link), [name, license].filter(Boolean).join(" · ")),
    );
  }
  return element;
}
