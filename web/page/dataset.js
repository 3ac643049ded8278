// Downloads from the pinned dataset. The Space vouches for its manifest, and the manifest for every other file.

/** @import { Catalog, CardText } from "../types" */
/** @typedef {{ signal?: AbortSignal, progress?: (bytes: number) => void }} Watch */

const RETRY_MILLISECONDS = [500, 1500];
const SHARDS_KEPT = 64;

/**
 * @param {string} url
 * @param {Watch} watch
 */
async function receive(url, { signal, progress }) {
  const response = await fetch(url, { signal, credentials: "omit" });
  if (!response.ok || !response.body) throw new Error(`${url} answered HTTP ${response.status}.`);
  const [reader, pieces] = [response.body.getReader(), /** @type {Uint8Array<ArrayBuffer>[]} */ ([])];
  for (let bytes = 0, piece = await reader.read(); !piece.done; piece = await reader.read()) {
    pieces.push(piece.value);
    bytes += piece.value.length;
    progress?.(bytes);
  }
  return new Blob(pieces);
}

/**
 * Tries again after a network error, which fetch reports as a TypeError, and after nothing else.
 * @param {string} url
 * @param {Watch} watch
 * @returns {Promise<Blob>}
 */
async function download(url, watch, [pause, ...later] = RETRY_MILLISECONDS) {
  try {
    return await receive(url, watch);
  } catch (error) {
    if (!(error instanceof TypeError)) throw error;
    if (!pause) throw new Error("The dataset could not be reached. Check your connection.", { cause: error });
    await new Promise((resolve) => setTimeout(resolve, pause));
    return download(url, watch, later);
  }
}

/** @param {Blob} blob */
export const gunzip = (blob) => new Response(blob.stream().pipeThrough(new DecompressionStream("gzip")));

export class Dataset {
  /** @type {Map<string, Promise<any>>} */
  #kept = new Map();
  #catalog;

  /** @param {Catalog} catalog */
  constructor(catalog) {
    this.#catalog = catalog;
    // huggingface.co serves a Space from another origin. A local Hub and the preview serve both from one.
    const hub = location.hostname.endsWith(".hf.space") ? "https://huggingface.co" : location.origin;
    this.home = `${hub}/${catalog.dataset.repo ?? "datasets/preview/preview"}`;
  }

  /**
   * @param {string} path
   * @param {string | undefined} sha256
   * @param {Watch} watch
   */
  async #checked(path, sha256, watch = {}) {
    const tag = encodeURIComponent(this.#catalog.dataset.tag ?? "main");
    const blob = await download(`${this.home}/resolve/${tag}/${path}`, watch);
    const digest = new Uint8Array(await crypto.subtle.digest("SHA-256", await blob.arrayBuffer()));
    if (Array.from(digest, (byte) => byte.toString(16).padStart(2, "0")).join("") === sha256) return blob;
    throw new Error(`${path} failed its SHA-256 check, so it was not used.`);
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
