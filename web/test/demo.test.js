// The demo in Chromium, served from a local Hub after a real release.

import assert from "node:assert/strict";
import { once } from "node:events";
import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { Rig, settled, stock } from "./rig.js";

const MARKUP = `<img src=x onerror="document.title='run'"> Quince pie`;
const PACK = "**/search.bin.gz";

const rig = new Rig();
const site = createServer((_, response) => response.end(`<h1>${MARKUP.replaceAll("<", "&lt;")}</h1>`));
let starter, linked, hub;

before(async () => {
  await rig.docket("quickstart", "work");
  const siteUrl = `http://127.0.0.1:${(await once(site.listen(0, "127.0.0.1"), "listening"), site.address().port)}`;
  const file = join(rig.folder, "work/linked.jsonl");
  const pie = (title, fruit, url) => ({ title, ingredients: [`2 ${fruit} <3`, "1 cup flour"], url, source: "A & B" });
  for (const recipe of [pie(MARKUP, "apples", `${siteUrl}/pie`), pie("Pear pie", "pears", "javascript:alert(1)")]) {
    appendFileSync(file, `${JSON.stringify(recipe)}\n`);
  }
  await docket("corpus", "build", "linked.jsonl", "--out", "linked");
  await docket("index", "build", "--corpus", "linked", "--out", "unchecked");
  await docket("links", "check", "unchecked", "--allow-loopback");
  await docket("index", "build", "--corpus", "linked", "--out", "checked");
  hub = await rig.serve("hub", "serve", "work/hub");
  starter = `${hub}/spaces/quickstart/what-can-i-cook/app/index.html`;
  linked = await rig.serve("demo", "serve", "work/checked");
});

after(async () => {
  site.close();
  await rig.close();
});

const docket = (...words) => rig.docket("-C", "work", ...words);
const spoken = (names) => names.join(", ").replaceAll("_", " ");

async function assertEqualsFinder(page, words, top = 6) {
  await settled(page);
  const found = await docket("recipe", "find", "--corpus", "corpus", "--top", "100", ...words);
  const cards = await page.$$eval(".card", (elements) =>
    elements.map((card) => ({
      id: Number(card.dataset.id),
      title: card.querySelector("h2").textContent,
      have: card.querySelector(".have").lastChild.textContent,
      need: card.querySelector(".need")?.lastChild.textContent ?? "",
      lines: [...card.querySelectorAll("li")].map((line) => line.textContent),
    })),
  );
  assert.ok(found.recipes.length > 0, `${words} finds nothing, so it tests nothing`);
  const expected = ({ id, title, have, need, lines }) => ({ id, title, have: spoken(have), need: spoken(need), lines });
  assert.deepEqual(cards, found.recipes.slice(0, top).map(expected));
  const count = found.recipes.length < 100 ? found.recipes.length : found.feasible;
  assert.match(await page.textContent("#status"), new RegExp(`^${count.toLocaleString("en")} recipes? `));
}

const SELECTED = ["--ranker", "runs/ranker"];
const learned = () => {
  const { selected_policy: policy } = JSON.parse(readFileSync(join(rig.folder, "work/runs/ranker/recipe_search_config.json")));
  return [...SELECTED, "--policy", policy === "heuristic" ? "supervised" : policy];
};

test("the three examples show the finder's results with no download", async (context) => {
  const { page, requests } = await rig.visit(context, starter);
  const examples = await page.locator("#examples button").all();
  assert.equal(examples.length, 3);
  for (const example of examples) {
    await example.click();
    await assertEqualsFinder(page, [...SELECTED, "--ingredients", ...(await page.locator(".chip").allTextContents())]);
  }
  assert.deepEqual(requests.filter((request) => request.url().includes("/datasets/")), []);
});

test("every control gives what the finder gives, in both orders", async (context) => {
  const { page } = await rig.visit(context, starter);
  const pantry = "Tomatoes, garlic, onion, olive oil, rice, eggs, butter, chicken, salt";
  await stock(page, pantry);
  const words = ["--ingredients", pantry];
  for (const [change, ...flags] of [
    [() => page.selectOption("#missing", "5"), "--max-missing", "5"],
    [() => page.check("#staples"), "--staples"],
    [() => page.fill("#minutes", "45"), "--max-total-minutes", "45"],
    [() => page.fill("#servings", "4"), "--min-servings", "4"],
    [() => page.fill("#required", "garlic,"), "--must-use", "garlic"],
    [() => page.fill("#excluded", "onion,"), "--exclude", "onion"],
  ]) {
    await change();
    words.push(...flags);
    for (const [order, ranker] of [["baseline", []], ["learned", learned()]]) {
      await page.selectOption("#order", order);
      await assertEqualsFinder(page, [...ranker, ...words]);
    }
  }
  await page.fill("#excluded", "chicken, nuts,");
  await assertEqualsFinder(page, [...learned(), ...words, "chicken", "nuts"]);
  await page.fill("#excluded", "garlic,");
  await page.getByText("garlic is both required and excluded").waitFor();
});

test("the list grows to a hundred cards", async (context) => {
  const { page } = await rig.visit(context, starter);
  await stock(page, "flour, milk");
  await page.selectOption("#missing", "");
  await settled(page);
  while (await page.isVisible("#more")) {
    await page.click("#more");
    await settled(page);
  }
  await assertEqualsFinder(page, [...SELECTED, "--ingredients", "flour, milk", "--max-missing", "any"], 100);
  assert.equal(await page.locator(".card").count(), 100);
});

test("the keyboard is enough, and results follow the typing", async (context) => {
  const { page } = await rig.visit(context, starter);
  const chips = () => page.locator(".chip").allTextContents();
  await page.click("#examples button");
  const before = await chips();
  await page.focus("#pantry");
  await page.keyboard.type("butt");
  await assertEqualsFinder(page, [...SELECTED, "--ingredients", ...before, "butter"]);
  for (const key of ["ArrowDown", "ArrowUp", "Enter"]) await page.keyboard.press(key);
  assert.deepEqual(await chips(), [...before, "butter"]);
  await page.keyboard.press("Backspace");
  await settled(page);
  await page.keyboard.press("Tab");
  const suggested = (await page.textContent(":focus")).replace("+ ", "");
  await page.keyboard.press("Enter");
  assert.deepEqual(await chips(), [...before, suggested]);
  await page.fill("#pantry", "moon dust,");
  assert.match(await page.textContent(".hint"), /Not a known ingredient: moon dust/);
});

test("a pantry is kept in the fragment alone", async (context) => {
  const { page, requests } = await rig.visit(context, starter);
  await stock(page, "garlic, rice");
  await settled(page);
  assert.ok(requests.some((request) => request.url().endsWith("search.bin.gz")));
  for (const request of requests) {
    assert.deepEqual([request.method(), new URL(request.url()).hostname], ["GET", "127.0.0.1"]);
    // Only the Hub's own redirects have a query.
    if (!request.redirectedFrom()) assert.doesNotMatch(request.url(), /garlic|\?/);
  }
  assert.deepEqual(await page.context().storageState({ indexedDB: true }), { cookies: [], origins: [] });
  const address = `${starter}#have=garlic&have=rice`;
  assert.deepEqual(await page.evaluate(() => [sessionStorage.length, location.href]), [0, address]);
});

test("a large index waits to be asked for, and its download can be cancelled", async (context) => {
  const catalog = JSON.parse(readFileSync(join(rig.folder, "work/out/index/space/catalog.json")));
  const enlarge = (page) => page.route("**/catalog.json", (route) => route.fulfill({ json: { ...catalog, search_bytes: 3e7 } }));
  const { page, requests } = await rig.visit(context, starter, {}, enlarge);
  await stock(page, "garlic, rice");
  assert.match(await page.textContent("#download-text"), /30\.0 MB/);
  assert.deepEqual(requests.filter((request) => request.url().includes("/datasets/")), []);
  await page.route(PACK, () => {});
  await page.click("#start");
  assert.ok(await page.isVisible("#progress"));
  await page.click("#cancel");
  await page.unroute(PACK);
  await page.click("#start");
  await page.getByText(/within reach|Nothing fits/).waitFor();
  assert.ok(await page.isHidden("#download"));
});

test("a network error is tried again, and a wrong hash or an HTTP error is shown", async (context) => {
  const { page } = await rig.visit(context, starter);
  await page.route(PACK, (route) => route.fulfill({ body: "not the index" }));
  await stock(page, "garlic, olive oil, pasta, parmesan, salt, black pepper");
  await page.getByText("failed its SHA-256 check").waitFor();
  await page.route(PACK, (route) => route.fulfill({ status: 404, body: "" }));
  await page.click("#retry");
  await page.getByText("answered HTTP 404").waitFor();
  await page.unroute(PACK);
  await page.route(PACK, (route) => route.abort(), { times: 2 });
  await page.click("#retry");
  await page.waitForSelector(".card[aria-busy=false]");
  assert.ok(await page.isHidden("#failure"));
});

test("a manifest other than the pinned one is refused", async (context) => {
  const path = join(rig.folder, "work/unchecked/dataset/dataset-manifest.json");
  writeFileSync(path, `${readFileSync(path)} `);
  const { page } = await rig.visit(context, await rig.serve("demo", "serve", "work/unchecked"));
  await stock(page, "flour");
  await page.getByText("dataset-manifest.json failed its SHA-256 check").waitFor();
});

test("recipe text stays text, and only checked web addresses are links", async (context) => {
  const { page } = await rig.visit(context, linked);
  await stock(page, "flour");
  await settled(page);
  assert.deepEqual(await page.locator(".card h2").allTextContents(), [MARKUP]);
  await page.uncheck("#linked");
  await page.getByText("Pear pie").waitFor();
  assert.equal(await page.locator(".card img").count(), 0);
  const links = await page.$$eval(".card a", (anchors) => anchors.map((anchor) => anchor.href));
  assert.deepEqual(links, [`http://127.0.0.1:${site.address().port}/pie`]);
  const scripted = await page.evaluate(async () => {
    const { card } = await import("/card.js");
    const text = { title: "", lines: [], credit: 0, link: "javascript:alert(1)" };
    return card({ have: [], need: [], unmatched: 0 }, text, { spoken: String }, { credits: [{}] }).querySelectorAll("a").length;
  });
  assert.equal(scripted, 0);
});

test("it fits a phone, in light and dark", async (context) => {
  const backgrounds = new Set();
  for (const colorScheme of ["light", "dark"]) {
    const { page } = await rig.visit(context, starter, { viewport: { width: 320, height: 640 }, colorScheme });
    await page.click("summary");
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 320);
    backgrounds.add(await page.evaluate(() => getComputedStyle(document.body).backgroundColor));
  }
  assert.equal(backgrounds.size, 2);
});
