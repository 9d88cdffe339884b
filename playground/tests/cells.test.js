import assert from "node:assert/strict";

import { becomes, readerTests } from "./support.js";

const test = readerTests();
const NUMBERS = "const numbers = rw.tableFromRows([{ amount: 1 }, { amount: 2 }]);";
const TOTAL = "const total = numbers.reduce((r) => ({ sum: rw.reducers.sum(r.amount) }));";

test("cells are added, moved, deleted and brought back", async (reader) => {
  await reader.open(NUMBERS);
  await reader.button("Code").click();
  await reader.write(1, TOTAL);
  await becomes(reader.table("total").rows, ["3"]);
  await reader.cellAction(1, "Move up");
  await becomes(reader.problems, ["Line 1: numbers is not defined"]);
  await reader.cellAction(0, "Move down");
  await becomes(reader.problems, []);
  await reader.cellAction(0, "Add Markdown below");
  await reader.write(1, "# Sums\n\nOf *two* numbers");
  await becomes(reader.texts(".prose h1, .prose em, .picker"), ["Sums", "Sums", "two"]);
  await reader.cellAction(0, "Delete the cell");
  await becomes(reader.problems, /numbers is not defined/);
  await reader.button("Undo").click();
  await becomes(reader.table("total").rows, ["3"]);
});

test("an edit reruns what depends on it, and nothing else", async (reader) => {
  await reader.open(NUMBERS, "console.log(Math.random());", TOTAL);
  await becomes(reader.table("total").rows, ["3"]);
  const logged = await reader.texts(".log")();
  await reader.editor(0).fill(NUMBERS.replace("2", "41"));
  await becomes(reader.table("total").rows, ["42"]);
  assert.deepEqual(await reader.texts(".log")(), logged);
});

test("an iterator is read anew when another cell changes", async (reader) => {
  await reader.open(
    'const numbers = rw.io.fromIterable([[{ amount: 5 }]].values(), { schema: { amount: "int" } });',
    TOTAL,
  );
  await becomes(reader.table("total").rows, ["5"]);
  await reader.write(1, TOTAL.replace("r.amount", "r.amount.mul(2)"));
  await becomes(reader.table("total").rows, ["10"]);
});

test("the API and columns are completed", async (reader) => {
  await reader.open(NUMBERS, "");
  await becomes(reader.table("numbers").rows, ["1", "2"]);
  for (const [typed, first] of [
    ["rw.tumb", "tumbling"],
    ["rw.reducers.argma", "argmax"],
    ["numbers.windowB", "windowBy"],
    ["numbers.filter((r) => r.am", "amount"],
    ["numbers.filter((r) => r.amount.floorD", "floorDiv"],
    ['numbers.groupBy("am', "amount"],
  ]) {
    await reader.editor(1).fill("");
    await reader.editor(1).pressSequentially(typed);
    await becomes(reader.texts("[aria-selected] .cm-completionLabel"), [first]);
  }
});

test("errors are marked on their line", async (reader) => {
  await reader.open(NUMBERS, "");
  for (const [wrong, message] of [
    ["const = 1;", /Unexpected token/],
    ["numbers.select((r) => ({ x: r.amuont }));", /unknown column "amuont"/],
    ["const numbers = 0;", /numbers is taken/],
    ["const halves = numbers.select((r) => ({ x: r.amount.floorDiv(r.amount.sub(1)) }));", /a row failed.*zero/],
  ]) {
    await reader.write(1, `// first\n${wrong}\n// last`);
    await becomes(reader.problems, new RegExp(`^Line 2: .*${message.source}`));
    await becomes(async () => (await reader.texts(".cm-lintRange-error")()).join(""), wrong);
  }
  await becomes(reader.table("halves").rows, ["2", "error"]);
});

test("Stop ends an endless loop, and the page never freezes", async (reader) => {
  await reader.open(NUMBERS, TOTAL);
  await reader.write(1, "for (;;);");
  await becomes(reader.readout, /running the cells/);
  await reader.button("Stop").click();
  await becomes(reader.readout, /stopped/);
  await becomes(() => reader.page.workers().length, 0);
  await reader.write(1, TOTAL.replace("total", "again"));
  await becomes(reader.table("again").rows, ["3"]);
});

test("new code replaces a worker that is stuck in a function", async (reader) => {
  await reader.open(NUMBERS, TOTAL);
  await reader.write(1, "const stuck = numbers.select((r) => ({ x: rw.apply(() => { for (;;); }, r.amount) }));");
  await becomes(reader.readout, /running the cells/);
  await reader.write(1, TOTAL.replace("total", "again"));
  await becomes(reader.table("again").rows, ["3"]);
});
