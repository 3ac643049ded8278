// What a visitor types and sees, on a corpus small enough to know every answer.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { Rig, settled, stock } from "./rig.js";

const PHONE = { viewport: { width: 360, height: 740 } };
const RECIPES = [
  ["Sponge", "2 eggs", "1 cup flour", "1 cup sugar"],
  ["Dropped", "zzz"],
  ["Walnut loaf", "1 cup flour", "1 cup walnuts"],
  ["Spiced buns", "1 cup flour", "1 tsp nutmeg"],
  ["Satay fritters", "1 cup flour", "1 head broccoli"],
  ["Prawn cakes", "1 cup flour", "2 bay leaves (or 6 prawns)"],
  ["Scones", "1 cup flour", "1 cup buttermilk"],
  ["Puffer", "1 cup flour", "3 Eier", "salt"],
  ["Mystery", "1 cup milk", "1 zorblet", "2 blorps", "3 quuxes"],
  ["Rice", "1 cup rice", "water"],
  ["More rice", "2 cups rice", "water"],
  ["Toastie", "cheese", "oil"],
  ["Fancy toastie", "cheddar", "olive oil"],
];

const rig = new Rig();
let url;

before(async () => {
  const lines = RECIPES.map(([title, ...ingredients]) => JSON.stringify({ title, ingredients }));
  writeFileSync(join(rig.folder, "recipes.jsonl"), lines.join("\n"));
  await rig.docket("key", "generate");
  await rig.docket("corpus", "build", "recipes.jsonl", "--out", "corpus");
  await rig.docket("index", "build", "--corpus", "corpus", "--out", "out", "--dataset-repo", "datasets/a/b", "--tag", "v1");
  url = await rig.serve("demo", "serve", "out");
});

after(() => rig.close());

const chips = (page, box) => page.locator(`.field:has(#${box}) .chip`).allTextContents();

async function titles(page) {
  await settled(page);
  return (await page.locator(".card h2").allTextContents()).sort();
}

/** The titles of the recipes with flour that are not shown. */
async function leftOut(page) {
  await settled(page);
  if (await page.isVisible("#more")) await page.click("#more");
  const shown = await titles(page);
  const baked = RECIPES.filter((recipe) => recipe.includes("1 cup flour")).map(([title]) => title);
  return baked.filter((title) => !shown.includes(title));
}

test("a typo in Leave out is asked about, and nothing is shown until it is settled", async (context) => {
  const { page } = await rig.visit(context, `${url}#have=flour`);
  await page.locator("#excluded").pressSequentially("penuts, shrimp,");
  assert.deepEqual([await chips(page, "excluded"), await titles(page)], [["penuts", "shrimp"], []]);
  assert.match(await page.textContent("#excluded-field .hint"), /"penuts" is not .* Did you mean: peanut/);
  await page.getByRole("button", { name: "peanut", exact: true }).click();
  assert.deepEqual(await chips(page, "excluded"), ["peanut", "shrimp"]);
  assert.deepEqual(await leftOut(page), ["Satay fritters", "Prawn cakes", "Puffer"]);
  assert.match(await page.textContent("#remarks"), /Left out to be safe: 1 recipe with a line/);
});

test("Leave out takes a word as it is typed, with Enter or without", async (context) => {
  const { page } = await rig.visit(context, `${url}#have=flour`);
  await page.fill("#excluded", "nut");
  await page.keyboard.press("Enter");
  assert.deepEqual(await chips(page, "excluded"), ["nut"]);
  assert.deepEqual(await leftOut(page), ["Walnut loaf", "Satay fritters", "Puffer"]);
  await page.keyboard.press("Backspace");
  await page.fill("#excluded", "dairy");
  assert.deepEqual([await chips(page, "excluded"), await leftOut(page)], [[], ["Scones", "Puffer"]]);
  assert.match(await page.textContent("#left-out"), /dairy, taken as milk/);
  await page.fill("#excluded", "butterm");
  await page.click("h1");
  assert.deepEqual([await page.inputValue("#excluded"), await titles(page)], ["butterm", []]);
  await page.fill("#excluded", "lupin,");
  assert.deepEqual(await leftOut(page), ["Puffer"]);
});

test("limits outlast Clear and the examples, and show when folded on a phone", async (context) => {
  const { page } = await rig.visit(context, url, PHONE);
  await page.click("summary");
  await page.fill("#excluded", "egg,");
  await page.selectOption("#missing", "3");
  await page.click("summary");
  await stock(page, "flour");
  assert.deepEqual(await leftOut(page), ["Sponge", "Puffer"]);
  for (const example of await page.locator("#examples button").all()) {
    await example.click();
    assert.ok(!(await titles(page)).includes("Sponge"));
  }
  assert.ok((await page.isHidden("#excluded")) && (await page.isVisible("#in-force")));
  assert.equal(await page.textContent("#in-force"), "without egg · at most 3 missing");
});

test("names are read as the terminal reads them", async (context) => {
  const { page } = await rig.visit(context, url);
  const typed = "2 eggs, plain flour, bay leaves";
  await stock(page, typed);
  const { ingredients } = await rig.docket("recipe", "find", "--corpus", "corpus", "--ingredients", typed);
  assert.deepEqual((await chips(page, "pantry")).sort(), ["bay leaf", "egg", "flour"]);
  assert.deepEqual(ingredients, ["bay_leaf", "egg", "flour"]);
  await page.fill("#pantry", "brocoli");
  await page.getByRole("button", { name: "broccoli", exact: true }).click();
  await page.fill("#pantry", "nut");
  await page.keyboard.press("Enter");
  assert.deepEqual(await chips(page, "pantry"), ["egg", "flour", "bay leaf", "broccoli", "nut"]);
  await page.fill("#pantry", "ric");
  await page.locator(".chip").first().dispatchEvent("click");
  assert.equal(await page.inputValue("#pantry"), "ric");
});

test("a line that matched no name is a need, and a kind meets a need", async (context) => {
  const { page } = await rig.visit(context, `${url}#have=milk`);
  assert.deepEqual(await titles(page), []);
  await page.selectOption("#missing", "3");
  assert.deepEqual(await titles(page), ["Mystery"]);
  assert.equal(await page.textContent(".have"), "Have milk");
  assert.equal(await page.textContent(".need"), "Need “1 zorblet”, “2 blorps”, “3 quuxes”");
  await stock(page, "cheddar, olive oil");
  await page.selectOption("#missing", "0");
  assert.deepEqual(await titles(page), ["Fancy toastie", "Toastie"]);
});

test("the count is that of the cards, whose ids are the finder's", async (context) => {
  const { page } = await rig.visit(context, `${url}#have=rice`);
  assert.deepEqual([await titles(page), await page.textContent("#status")], [["Rice"], "1 recipe within reach"]);
  assert.match(await page.textContent("#remarks"), /1 recipe with the same ingredients/);
  const { recipes } = await rig.docket("recipe", "find", "--corpus", "corpus", "--ingredients", "rice");
  assert.deepEqual([await page.getAttribute(".card", "data-id"), recipes[0].id], ["8", 8]);
});

test("first typing replaces the example, and the form outlasts a reload and Back", async (context) => {
  const { page } = await rig.visit(context, url);
  assert.ok((await chips(page, "pantry")).length > 0);
  await page.locator("#pantry").pressSequentially("flour, rice,");
  await page.fill("#excluded", "tree nuts, penuts,");
  await page.check("#staples");
  const form = async () => [await chips(page, "pantry"), await chips(page, "excluded"), await page.isChecked("#staples")];
  for (const moves of [
    [() => page.reload()],
    [() => page.goto(`${url}icon.svg`), () => page.goBack()],
    [() => page.click("#clear"), () => page.goBack()],
    [() => page.locator("#skip").press("Enter"), () => page.reload()],
  ]) {
    for (const move of moves) await move();
    await page.getByRole("button", { name: "Remove rice" }).waitFor();
    assert.deepEqual(await form(), [["flour", "rice"], ["tree nuts", "penuts"], true]);
  }
});

test("an address that was tampered with stays text, and loosens no limit", async (context) => {
  const { page } = await rig.visit(context, `${url}#have=flour&have=<img src=x>&missing=lots&without=egg,nuts&%`);
  assert.deepEqual([await chips(page, "pantry"), await page.inputValue("#missing")], [["flour", "<img src=x>"], "2"]);
  assert.deepEqual(await leftOut(page), ["Sponge", "Walnut loaf", "Satay fritters", "Puffer"]);
});

test("a failure or a stall of any file is put in words, and a retry mends it", { concurrency: true }, async (context) => {
  const faults = { fails: (route) => route.fulfill({ status: 503, body: "" }), stalls: () => {} };
  const files = ["app.js", "chips.js", "catalog.json", "search.wasm", "worker.js", "foods.u32.gz", "text/0000.json.gz"];
  // Examples bring their cards' text with them.
  const catalog = { ...JSON.parse(readFileSync(join(rig.folder, "out/space/catalog.json"))), examples: [] };
  const check = async (file, fault) => {
    const { page } = await rig.page();
    let isBroken = true;
    await page.context().route("**/catalog.json", (route) => route.fulfill({ json: catalog }));
    await page.context().route(`**/${file}`, (route) => (isBroken ? fault(route) : route.fallback()));
    await page.goto(`${url}#have=flour&without=egg`, { waitUntil: "commit" });
    await page.waitForSelector("#failure");
    assert.match(await page.textContent("#failure-text"), /did not (load|arrive)|stalled|HTTP 503/);
    assert.notEqual(await page.textContent("#status"), "Loading…");
    assert.ok(!(await page.locator(".card h2").allTextContents()).includes(""));
    isBroken = false;
    await page.click("#retry");
    await page.getByText("Scones").waitFor();
    assert.deepEqual([await leftOut(page), await page.isHidden("#failure")], [["Sponge", "Puffer"], true]);
    await page.context().close();
  };
  for (const [name, fault] of Object.entries(faults)) {
    await Promise.all(files.map((file) => context.test(`${file} ${name}`, () => check(file, fault))));
  }
});

test("it works as on the Hub: in a frame, with its dataset on another origin", async () => {
  const [hub, space] = ["https://huggingface.co", "https://a-b.static.hf.space"];
  // The Hub's page hands its fragment to the frame, and takes the frame's in return.
  const outer = `<iframe width="1200" height="800" sandbox="allow-scripts allow-same-origin allow-forms allow-popups"></iframe>
    <script>
      document.querySelector("iframe").src = "${space}/index.html" + location.hash;
      onmessage = ({ data }) => history.replaceState(null, "", data.hash);
    </script>`;
  const { page, requests, errors } = await rig.page();
  const serve = (pattern, folder, headers) =>
    page.context().route(`${pattern}**`, (route) => {
      const path = join(rig.folder, "out", folder, route.request().url().slice(pattern.length));
      return route.fulfill({ path, headers });
    });
  await page.context().route(`${hub}/spaces/a/b`, (route) => route.fulfill({ contentType: "text/html", body: outer }));
  await serve(`${space}/`, "space");
  await serve(`${hub}/datasets/a/b/resolve/v1/`, "dataset", { "access-control-allow-origin": space });
  const frame = async () => {
    await page.frameLocator("iframe").locator("#examples button").first().waitFor();
    return page.frames()[1];
  };

  await page.goto(`${hub}/spaces/a/b`);
  await stock(await frame(), "flour");
  await (await frame()).fill("#excluded", "dairy,");
  assert.deepEqual(await leftOut(await frame()), ["Scones", "Puffer"]);
  await page.waitForURL(`${hub}/spaces/a/b#have=flour&without=dairy`);
  await page.reload();
  assert.deepEqual(await leftOut(await frame()), ["Scones", "Puffer"]);

  const asked = requests.map((request) => request.url().split("#")[0]);
  assert.ok(asked.includes(`${hub}/datasets/a/b/resolve/v1/index/search.bin.gz`));
  assert.deepEqual([asked.filter((address) => /flour|dairy/.test(address)), errors], [[], []]);
});
