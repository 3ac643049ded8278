/** `catalog.json`; see `docket schema space-catalog.v1`. */
export interface Catalog {
  dataset: { repo: string | null; tag: string | null; manifest: string; manifest_sha256: string };
  records: number;
  search_bytes: number;
  text_rows: number;
  link_rows: number;
  has_links: boolean;
  generated: boolean;
  vocabulary: string[];
  frequency: number[];
  aliases: Record<string, number>;
  lexicons: unknown;
  lines: Record<"unmatched" | "foods", { file: string; bytes: number; sha256: string }>;
  staples: number[];
  credits: { name: string; license: string | null }[];
  ranker: number[] | null;
  prefers_learned: boolean;
  examples: Example[];
}

export interface Example {
  label: string;
  pantry: number[];
  answer: Answer;
  texts: Record<number, CardText>;
}

export interface CardText {
  title: string | null;
  lines: string[];
  credit: number;
  link: string | null;
}

/** As in `crates/recipes/browser`. */
export interface SearchRequest {
  pantry: number[];
  staples: number[];
  must_use: number[];
  without: string[];
  max_missing: number | null;
  max_minutes: number | null;
  min_servings: number | null;
  /** Has a link. */
  readable: boolean;
  ranker: number[] | null;
}

export interface Answer {
  feasible: number;
  unreadable: number;
  /** How many recipes the whole answer lists. */
  cards: number;
  recipes: Match[];
  suggestions: number[];
}

export interface Match {
  id: number;
  score: number;
  minutes: number | null;
  servings: number | null;
  have: number[];
  need: number[];
  unmatched: number;
}

/** What some typed text was taken for. */
export interface Entry {
  text: string;
  id: number | null;
  meaning: string | null;
  /** Set if it is not understood. */
  question: string | null;
  near: string[];
  /** What to type to insist on it. */
  literal: string | null;
  /** It may be taken for the start of a name. */
  may_complete: boolean;
}

export interface Reader {
  read(typed: string): Entry;
  complete(typed: string): string[];
}

export type Call =
  | "food_names"
  | { ingredient: string }
  | { exclusion: string }
  | { unmatched: string[] }
  | { search: SearchRequest };

export type Part = "pack" | "unmatched" | "foods";

export type WorkerTask =
  | { module: WebAssembly.Module; catalog: Catalog }
  | { part: Part; file: Blob }
  | { search: SearchRequest };

export interface Watch {
  signal?: AbortSignal;
  /** Called with the size of each piece that arrives. */
  progress?: (bytes: number) => void;
}

export interface SearchModule {
  memory: WebAssembly.Memory;
  buffer(size: number): number;
  start(): number;
  load_pack(): number;
  load_unmatched(): number;
  load_foods(): number;
  call(): number;
}
