// Runs each guide, does what it suggests, and runs its export with the command.
import assert from "node:assert/strict";

import { PHONE, becomes, readerTests, runNatively } from "./support.js";

const test = readerTests();

/** Replaces text in the first cell that has it. */
async function rewrite(reader, old, text) {
  const editor = reader.page.locator(".cm-content", { hasText: old }).first();
  await editor.scrollIntoViewIfNeeded();
  await editor.fill((await editor.locator(".cm-line").allTextContents()).join("\n").replace(old, text));
}

async function checkAgrees(reader) {
  await reader.button("Check from scratch").click();
  await becomes(reader.texts(".check h2"), /^Same result/);
  await reader.button("Close the check").click();
}

const TRIES = {
  async concepts(reader) {
    await becomes(reader.readout, /late row/);
    // From the thirteenth order on, latte leads for good.
    await becomes(reader.table("leader").lines, /^\d+ − tea,\d+ \+ latte/);
    await reader.table("menu").change("tea", { price: 50 });
    await becomes(reader.table("leader").lines, /^\d+ − latte,\d+ \+ tea/);
    await checkAgrees(reader);
    await reader.table("menu").delete("mocha");
    await becomes(reader.table("takings", 1).lines, /^\d+ − mocha/);
  },

  async reducers(reader) {
    await reader.playToEnd();
    await becomes(reader.table("totals").rows, ["blue 2 8 4 1", "red 2 5 2.5 2"]);
    await reader.table("scores").delete("Cy");
    await becomes(reader.table("extremes").rows, /red 2 2 Ada Ada/);
    await becomes(reader.table("custom").rows, ["blue 32 1", "red 4 2"]);
    await checkAgrees(reader);
  },

  async functions(reader) {
    await reader.playToEnd();
    const calls = async (name) => String(await reader.texts(".log")()).split(name).length - 1;
    await becomes(
      async () => [await calls("randomCode"), await calls("shout"), await calls("look up Oslo")],
      [3, 4, 1],
    );
    await reader.table("parcels").add({ id: 4, city: "Lisbon", lat: 38.7, lon: -9.1 });
    await becomes(reader.table("deliveries").rows, ["Lisbon 4", "Lisbon 4", "Oslo 2"]);
    assert.equal(await calls("look up Lisbon ok"), 1);
    await becomes(reader.texts(".bar title"), /Oslo: 838/);
    await rewrite(reader, /retry: .*/, "");
    await becomes(reader.table("deliveries").rows, /Lisbon error.*Oslo 2/);
  },

  async behaviors(reader) {
    await reader.playToEnd();
    const [plot, rows] = [reader.table("cutOff").root, reader.table("cutOff", 1).rows];
    const dot = (name) => plot.getByRole("slider", { name });
    await becomes(rows, /^0 \["a", "b", "d"\]/);
    const [from, to] = [await dot("click d, t 9: counted").boundingBox(), await dot("click h").boundingBox()];
    await reader.page.mouse.move(from.x + from.width / 2, from.y + from.height / 2);
    await reader.page.mouse.down();
    await reader.page.mouse.move(to.x + to.width / 2, from.y, { steps: 4 });
    await reader.page.mouse.up();
    await dot("click d, t 9: late").waitFor();
    await becomes(rows, /^0 \["a", "b"\]/);
    await becomes(reader.texts(".cm-line"), /d +\| 9 +\| 16/);
    await dot("click g").focus();
    for (const arrival of ["12", "10"]) {
      await reader.page.keyboard.press("ArrowLeft");
      await becomes(() => dot("click g").getAttribute("aria-valuenow"), arrival);
    }
    await becomes(rows, /^0 \["a", "b", "g"\]/);
    await reader.button("End input").click();
    await becomes(reader.table("once", 1).lines, /^\d+ \+ 20 \["f", "h"\]/);
  },

  async disorder(reader) {
    await reader.playToEnd();
    const jobs = ["[1, 2, 3]", "[4, 5, 6]", "[7, 8]", "[9, 10, 11]", "[12, 13]"];
    await becomes(reader.table("byHand").rows, /^\[1, 2, 3, 5, 6\],\[4\]/);
    await becomes(reader.table("byRule").rows, jobs);
    await becomes(reader.table("bounded").rows, jobs);
    await reader.table("steps").change(/^\s*4 true/, { starts: false });
    await becomes(reader.table("byRule").rows, /^\[1, 2, 3, 4, 5, 6\],\[7/);
    await rewrite(reader, ").filterOutResultsOfForgetting()", ")");
    await becomes(reader.table("bounded").rows, /^(?!\[1,).*\[12, 13\]/);
  },

  async dashboard(reader) {
    await becomes(reader.table("alerts").rows, /search 150/);
    await reader.page.getByLabel("Speed").selectOption("1");
    await reader.table("budgets").change("home", { limitMs: 20 });
    await becomes(reader.table("alerts").rows, /home 20/);
    await reader.page.getByLabel("Rate").press("End");
    await becomes(reader.texts(".size"), /newest 100,000 of/);
  },

  async graph(reader) {
    await reader.playToEnd();
    await becomes(reader.texts(".bar title"), ["depot: 0", "farm: 10", "mill: 19", "quay: 15", "tower: 21"]);
    await reader.table("roads").delete("depot farm");
    await becomes(reader.table("cutOff").rows, ["farm", "mill", "quay", "tower"]);
    await checkAgrees(reader);
  },
};

for (const [name, tryIt] of Object.entries(TRIES)) {
  test(`the guide ${name}`, async (reader) => {
    await reader.visit(`#guide=${name}`);
    await reader.hurry();
    await becomes(reader.readout, /Epoch ([2-9]|\d\d)/);
    assert.deepEqual(await reader.problems(), []);
    assert.match(runNatively((await reader.download(reader.button("Export"))).text), /\|/);
    await tryIt(reader);
  });
}

test("the first visit opens on a guide that is moving, and works from the keyboard", async (reader) => {
  await reader.visit();
  await becomes(reader.readout, /Epoch [2-9]/);
  const tabTo = async (name) => {
    for (let presses = 0; presses < 60; presses++) {
      await reader.page.keyboard.press("Tab");
      if ((await reader.page.locator(":focus").getAttribute("aria-label")) === name)
        return reader.page.keyboard.press("Enter");
    }
    assert.fail(`the keyboard does not reach ${name}`);
  };
  await tabTo("Switch between light and dark");
  await tabTo("Pause");
  await becomes(reader.readout, /paused/);
  await tabTo("Change this row");
  for (const key of ["Tab", "9", "Enter"]) await reader.page.keyboard.press(key);
  await becomes(reader.table("menu").rows, ["latte 9", "mocha 5", "tea 3"]);
  await reader.page.reload();
  assert.equal(await reader.page.evaluate(() => getComputedStyle(document.body).colorScheme), "dark");
  await reader.page.locator(".picker").press("Enter");
  await becomes(async () => (await reader.texts(".library ol a")()).length, Object.keys(TRIES).length);
  for (const key of ["Tab", "Tab", "Enter"]) await reader.page.keyboard.press(key);
  await becomes(reader.texts("h1"), ["Every reducer"]);
});

test(
  "on a phone nothing is wider than the screen",
  async (reader) => {
    await reader.visit();
    await becomes(reader.table("menu").rows, /latte/);
    const width = () => reader.page.evaluate(() => document.documentElement.scrollWidth);
    assert.equal(await width(), PHONE.viewport.width);
    await reader.button("Dataflow").tap();
    await reader.page.getByRole("button", { name: /^menu:/ }).tap();
    await becomes(reader.chosenTable().rows, /latte/);
    assert.equal(await width(), PHONE.viewport.width);
  },
  PHONE,
);
