// Times the page's search in Chromium: node web/test/bench.js INDEX. See benchmarks/demo.py.

import { resolve } from "node:path";
import { Rig } from "./rig.js";

const rig = new Rig();
const { page } = await rig.page();
await page.goto(await rig.serve("demo", "serve", resolve(process.argv[2])));
const lines = await page.evaluate(async () => {
  const imports = ["/dataset.js", "/download.js", "/engine.js"].map((name) => import(name));
  const [{ Dataset }, { download }, { Engine }] = await Promise.all(imports);
  const catalog = await (await fetch("catalog.json")).json();
  let started = performance.now();
  const engine = new Engine(await WebAssembly.compileStreaming(fetch("search.wasm")), catalog);
  await engine.add("pack", await new Dataset(catalog).file("index/search.bin.gz"));
  await engine.add("unmatched", await download(catalog.lines.unmatched.file));
  const report = [`download, check and load: ${((performance.now() - started) / 1000).toFixed(1)} s`];

  // Ingredients are drawn in proportion to their use, as a kitchen's are.
  let seed = 1;
  const total = catalog.frequency.reduce((sum, count) => sum + count);
  const draw = () => {
    let left = ((seed = (seed * 48271) % 2147483647) / 2147483647) * total;
    return catalog.frequency.findIndex((count) => (left -= count) < 0);
  };
  const pantryOf = (size, ids = new Set()) => (ids.size < size ? pantryOf(size, ids.add(draw())) : [...ids]);
  const rank = (values, share) => values.toSorted((a, b) => a - b)[Math.floor(values.length * share)];
  for (const size of [4, 8, 20]) {
    const pantries = Array.from({ length: 100 }, () => pantryOf(size));
    for (const ranker of [catalog.ranker, null]) {
      const [times, feasible] = [[], []];
      for (const pantry of pantries) {
        started = performance.now();
        feasible.push((await engine.search({ pantry, max_missing: 2, ranker })).feasible);
        times.push(performance.now() - started);
      }
      const [median, slow] = [0.5, 0.95].map((share) => rank(times, share).toFixed(1));
      const order = ranker ? "learned" : "baseline";
      report.push(`pantry of ${size}, ${order}: median ${median} ms, p95 ${slow} ms, ${rank(feasible, 0.5)} ranked`);
    }
  }
  return report;
});
console.log(lines.join("\n"));
await rig.close();
