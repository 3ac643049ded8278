// Downloads from the pinned dataset. The Space vouches for its manifest, and the manifest for every other file.

/** @import { Catalog, CardText, Watch } from "../types" */
import { HUB } from "./address.js";
import { downloadChecked, gunzip } from "./download.js";

const SHARDS_KEPT = 64;

export class Dataset {
  /** @type {Map<string, Promise<any>>} */
  #kept = new Map();
  #catalog;

  /** @param {Catalog} catalog */
  constructor(catalog) {
    this.#catalog = catalog;
    this.home = `${HUB}/${catalog.dataset.repo ?? "datasets/preview/preview"}`;
  }

  /**
   * @param {string} path
   * @param {string | undefined} sha256
   * @param {Watch} watch
   */
  #checked(path, sha256, watch = {}) {
    const tag = encodeURIComponent(this.#catalog.dataset.tag ?? "main");
    return downloadChecked(`${this.home}/resolve/${tag}/${path}`, sha256, watch);
  }

  /**
   * Remembers the most recently used results, but never a failure.
   * @param {string} path
   * @param {() => Promise<any>} read
   */
  #once(path, read) {
    const reading = this.#kept.get(path) ?? read();
    this.#kept.delete(path);
    this.#kept.set(path, reading);
    reading.catch(() => this.#kept.delete(path));
    for (const stale of [...this.#kept.keys()].slice(0, -SHARDS_KEPT)) this.#kept.delete(stale);
    return reading;
  }

  /**
   * @param {string} path
   * @param {Watch} [watch]
   */
  async file(path, watch) {
    const { manifest, manifest_sha256: sha256 } = this.#catalog.dataset;
    const { files } = await this.#once(manifest, async () => new Response(await this.#checked(manifest, sha256)).json());
    return this.#checked(path, files[path]?.sha256, watch);
  }

  /**
   * @param {string} folder
   * @param {number} number
   */
  #shard(folder, number) {
    const path = `index/${folder}/${String(Math.floor(number)).padStart(4, "0")}.json.gz`;
    return this.#once(path, async () => gunzip(await this.file(path)).json());
  }

  /**
   * @param {number} id
   * @returns {Promise<CardText>}
   */
  async text(id) {
    const { text_rows: textRows, link_rows: linkRows, has_links: hasLinks } = this.#catalog;
    const shards = [this.#shard("text", id / textRows), hasLinks ? this.#shard("links", id / linkRows) : null];
    const [[text, links], row] = [await Promise.all(shards), id % textRows];
    const link = links?.links[id % linkRows] ?? null;
    return { title: text.titles[row], lines: text.ingredient_lines[row], credit: text.credits[row], link };
  }
}
