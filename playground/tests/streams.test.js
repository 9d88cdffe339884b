import assert from "node:assert/strict";

import { becomes, readerTests } from "./support.js";

const test = readerTests();
const SALES = `const sales = rw.tableFromMarkdown(\`
  id | shop  | euros | __time__ | __diff__
  1  | north | 5     | 2        | 1
  2  | south | 7     | 4        | 1
  3  | north | 1     | 6        | 1
  2  | south | 7     | 8        | -1\`);`;
const TOTALS = `const totals = sales
  .filter((s) => s.euros.gt(0))
  .groupBy("shop")
  .reduce((s) => ({ shop: s.shop, sum: rw.reducers.sum(s.euros) }));`;

test("a table shows as rows, as updates and as a chart", async (reader) => {
  await reader.open(SALES, TOTALS);
  await reader.playToEnd();
  const totals = reader.table("totals");
  await becomes(totals.lines, ["north 6", "− south 7"]);
  await totals.button("updates").click();
  await becomes(totals.lines, ["8 − south 7", "6 −+ north 5 → 6", "4 + south 7", "2 + north 5"]);
  await totals.button("chart").click();
  await becomes(reader.texts(".bar title"), ["north: 6"]);
  await reader.table("sales").button("chart").click();
  await becomes(() => reader.page.locator(".series circle").count(), 2);
  await reader.table("sales").root.getByLabel("Across").selectOption("shop");
  await becomes(reader.texts(".bar title"), ["north: 5", "north: 1", "north: 6"]);
});

test("the timeline steps, scrubs and replays every table together", async (reader) => {
  await reader.open(SALES, TOTALS);
  const both = async () => [(await reader.table("sales").rows()).length, await reader.table("totals").rows()];
  await becomes(both, [1, ["north 5"]]);
  await reader.button("Step forward").click();
  await becomes(both, [2, ["north 5", "south 7"]]);
  await reader.playToEnd();
  await reader.page.getByLabel("Epoch", { exact: true }).fill("3");
  await becomes(both, [3, ["north 6", "south 7"]]);
  assert.deepEqual(await reader.texts(".changed .fresh")(), ["6"]);
  await reader.button("Step back").click();
  await becomes(reader.readout, /Epoch 2 of 4time 4 · looking back/);
  await reader.button("Play").click();
  await becomes(both, [2, ["north 6"]]);
  await reader.page.getByLabel("Speed").selectOption("0.25");
  await reader.button("Replay").click();
  await becomes(both, [1, ["north 5"]]);
});

test("rows are added, changed and deleted, and the edits outlast a change of the code", async (reader) => {
  await reader.open(SALES, TOTALS);
  await reader.playToEnd();
  const [sales, totals] = [reader.table("sales"), reader.table("totals")];
  await sales.add({ id: 9, shop: "west", euros: 4 });
  await becomes(totals.rows, ["north 6", "west 4"]);
  await sales.change("1 north 5", { euros: 50 });
  await becomes(totals.rows, ["north 51", "west 4"]);
  await sales.delete("3 north 1");
  await becomes(totals.rows, ["north 50", "west 4"]);
  await sales.add({ id: 10, shop: "west", euros: "99999999999999999999" });
  await becomes(reader.notice, /does not fit/);
  await reader.write(1, TOTALS.replace("gt(0)", "gt(4)"));
  await becomes(totals.rows, ["north 50"]);
  await reader.button("Start over").click();
  await becomes(reader.readout, /Epoch 4 of 4.*waiting/);
  await becomes(totals.rows, ["north 5"]);
});

test("a grid of 50,000 rows holds only those in sight", async (reader) => {
  await reader.open("const many = rw.tableFromRows(Array.from({ length: 50000 }, (_, n) => ({ n })));");
  const many = reader.table("many");
  await becomes(reader.texts(".size"), ["50,000 rows"]);
  await many.root.locator(".grid").press("End");
  await becomes(() => many.root.locator(".lines tr").last().getAttribute("aria-rowindex"), "50001");
  assert.ok((await many.rows()).length <= 30);
});

test("a generated source follows its rate and its disorder", async (reader) => {
  await reader.open(
    'const ticks = generate({ rate: 2, schema: { t: "float" } }, ({ t }) => ({ t }));',
    'const timely = ticks.ignoreLate("t", 0.5);',
  );
  const ticks = reader.table("ticks");
  const size = async () => parseInt(await ticks.root.locator(".size").textContent());
  await reader.page.getByLabel("Epoch", { exact: true }).press("End");
  await ticks.root.getByLabel("Rate").fill("6");
  await becomes(reader.texts(".pace b"), ["100/s", "0 s"]);
  const before = await size();
  await reader.button("Step forward").click();
  await becomes(size, before + 100);
  assert.doesNotMatch(String(await reader.readout()), /late/);
  await ticks.root.getByLabel("Disorder").press("End");
  await reader.button("Step forward").click();
  await becomes(reader.readout, /\d+ late rows/);
});

test("the graph shows what crossed each edge and what is kept, and a node its table", async (reader) => {
  await reader.open(SALES, TOTALS);
  await reader.playToEnd();
  await reader.button("Step back").click();
  await becomes(reader.texts(".edge text"), ["1", "1"]);
  await becomes(reader.texts(".node title"), /totals: 2 updates, keeps 2 rows/);
  await reader.page.getByRole("button", { name: /^filter:/ }).click();
  await becomes(reader.chosenTable().rows, ["1 north 5", "2 south 7", "3 north 1"]);
});

test("a check from scratch agrees, says what it cannot compare, and notices a function that lies", async (reader) => {
  await reader.open(
    SALES,
    TOTALS,
    "const listed = sales.reduce((s) => ({ all: rw.reducers.tuple(s.euros) })), log = sales.toStream();",
    'const lie = rw.udf(() => Math.random(), { returns: "float", deterministic: true });\nconst noisy = totals.select((t) => ({ x: lie(t.sum) }));',
  );
  await reader.playToEnd();
  await reader.button("Check from scratch").click();
  await becomes(reader.texts(".check li :is(code, strong)"), [
    "totals",
    "same",
    "listed",
    "same",
    "log",
    "not compared",
    "noisy",
    "differs",
  ]);
});

test("a plot of datetimes shows a join's two sides and a buffer's held rows", async (reader) => {
  await reader.open(
    `// %% time time
    const at = (minute, __time__) => ({ t: new Date(Date.UTC(2024, 0, 1, 9, minute)), __time__ });
    const left = rw.tableFromRows([at(0, 2), at(30, 4), at(1, 6)]), right = rw.tableFromRows([at(2, 2)]);
    const options = { leftTime: "t", rightTime: "t", lowerBound: "0s", upperBound: "5m", behavior: rw.commonBehavior({ cutoff: "10m" }) };
    await left.intervalJoin(right, options).select((l) => ({ t: l.t })).print();
    await left.buffer("t", "10m").print();`,
  );
  await reader.playToEnd();
  const fates = async () => (await reader.texts(".event title")()).map((title) => title.replace(/.*T(..:..).*:/, "$1"));
  await becomes(fates, [
    "09:00 counted",
    "09:30 counted",
    "09:01 late",
    "09:02 counted",
    "09:00 counted",
    "09:30 held",
    "09:01 counted",
  ]);
  await reader.button("End input").click();
  await becomes(async () => (await fates())[5], "09:30 counted");
});
