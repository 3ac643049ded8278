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
  longer_names: Record<number, number[]>;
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

/** As in `crates/browser`. */
export interface SearchRequest {
  pantry: number[];
  staples: number[];
  must_use: number[];
  exclude: number[];
  max_missing: number | null;
  max_minutes: number | null;
  min_servings: number | null;
  /** Has a link. */
  readable: boolean;
  ranker: number[] | null;
}

export interface Answer {
  feasible: number;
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
}

export interface SearchModule {
  memory: WebAssembly.Memory;
  buffer(size: number): number;
  load(): number;
  search(): number;
}
