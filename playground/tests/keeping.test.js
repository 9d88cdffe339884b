import assert from "node:assert/strict";
import { readFileSync } from "node:fs";

import { becomes, linkTo, readerTests, runNatively } from "./support.js";

const test = readerTests();
const numbers = (n) => `const numbers = rw.tableFromRows([{ n: ${n} }]);`;

test("changes survive a reload, and two tabs follow each other", async (reader) => {
  await reader.open(numbers(1), "// two");
  await reader.write(0, numbers(2));
  await reader.page.reload();
  await becomes(reader.table("numbers").rows, ["2"]);
  const other = await reader.anotherTab();
  await other.visit();
  await other.write(1, "// from the other tab");
  await becomes(() => reader.editor(1).textContent(), "// from the other tab");
  await reader.write(0, numbers(3));
  await becomes(other.table("numbers").rows, ["3"]);

  await other.page.locator(".picker").click();
  await other.page.getByRole("link", { name: "New notebook" }).click();
  await becomes(other.table("total").rows, ["3"]);
  await other.write(1, numbers(4));
  await reader.page.reload();
  await becomes(reader.texts(".cm-content"), [numbers(3), "// from the other tab"]);
  await reader.page.locator(".picker").click();
  await becomes(reader.texts(".library ul strong"), ["Untitled", "Untitled"]);
  reader.page.once("dialog", (dialog) => dialog.accept());
  await reader.button("Delete Untitled").first().click();
  await becomes(reader.texts(".library ul strong"), ["Untitled"]);
});

// People keep these for years. If the formats change, add new samples and leave these as they are.
test("a notebook and a link in the released formats open whole", async (reader) => {
  const stored = String.raw`{"title":"Kept","text":"\n// %% markdown\n// # Kept\n\n// %% rows\nconst numbers = rw.tableFromRows([{ n: 7 }]);\n","trusted":true,"stamp":1}`;
  const link = "eJzj0tdXUFVVyE0syk7JL8_jAnKVFbxTC0q4uCAyRfnlxVzJ-XnFJQp5pblJqUXFCrYKReV6JYlJOaluRfm5QUAFGtHVCnlWCuYKtbGa1lwA-BkZKQ";
  const opensWhole = async () => {
    await becomes(reader.texts("h1"), ["Kept"]);
    await becomes(reader.table("numbers").rows, ["7"]);
  };
  await reader.visit(`#shared=${link}`);
  await reader.button("Run this notebook").click();
  await opensWhole();
  await reader.page.evaluate((stored) => localStorage.setItem("rillway.notebook.00000000aa", stored), stored);
  await reader.visit("#notebook=00000000aa");
  await reader.page.reload();
  await opensWhole();
});

test("a full storage is reported", async (reader) => {
  await reader.open(numbers(1));
  await reader.page.evaluate(() => {
    for (let size = 2 ** 23; size > 0; size >>= 1) {
      try {
        localStorage.setItem(String(size), "x".repeat(size));
      } catch {
        // A smaller piece may still fit.
      }
    }
  });
  await reader.write(0, numbers(2));
  await becomes(reader.texts(".banner"), /not saved/);
  await becomes(reader.table("numbers").rows, ["2"]);
});

test("a shared notebook runs only when its reader says so", async (reader) => {
  await reader.open(numbers(7), "");
  await reader.button("Share").click();
  const link = await reader.page.getByLabel("Link", { exact: true }).inputValue();
  const other = await reader.anotherTab();
  await other.page.goto(link);
  await other.write(1, "// a note");
  await other.page.reload();
  await other.write(1, "// another note");
  await becomes(other.readout, /not run/);
  assert.equal(await other.page.locator("iframe, .table").count(), 0);
  await other.button("Run this notebook").click();
  await becomes(other.table("numbers").rows, ["7"]);

  await other.page.goto(link.slice(0, -9));
  await becomes(other.notice, /cut short/);
});

test("a notebook's code has no page, no storage and no network", async (reader) => {
  await reader.open(`const attempts = {
    page: () => parent.document,
    storage: () => localStorage.length,
    database: () => indexedDB.open("test"),
    fetch: () => fetch("${reader.site}index.html"),
    ownFetch: () => WorkerGlobalScope.prototype.fetch.call(self, "${reader.site}index.html", { mode: "no-cors" }),
    script: () => importScripts("${reader.site}theme.js"),
  };
  const reached = [];
  for (const [name, attempt] of Object.entries(attempts)) await Promise.try(attempt).then(() => reached.push(name), () => {});
  console.log("origin", origin, "reached", reached);`);
  await becomes(reader.texts(".log"), ["origin null reached []"]);
});

test("values, errors and Markdown stay text", async (reader) => {
  const markup = "<img src=x><b id=live>bold</b>";
  await reader.open(
    `// %% markdown\n// ${markup}\n//\n// [a link](javascript:void(0)) ![a picture](picture.png)`,
    `const odd = rw.tableFromRows([{ "${markup}": "${markup}" }]); console.log("${markup}");`,
    `throw new Error("${markup}");`,
  );
  await becomes(reader.table("odd").rows, [markup]);
  await becomes(reader.texts(".prose p:first-child, th.column, .log, .problem"), [
    markup,
    markup,
    markup,
    `Line 1: ${markup}`,
  ]);
  assert.equal(await reader.page.locator("main img:not(.cm-widgetBuffer), #live, main a[href]").count(), 0);
});

test("a downloaded CSV holds no formulas", async (reader) => {
  await reader.open('const sheet = rw.tableFromRows([{ "@name": "=1+1", n: -2 }, { "@name": "a,b", n: 3 }]);');
  const { name, text } = await reader.download(reader.table("sheet").button("Download as CSV"));
  assert.deepEqual([name, text], ["sheet.csv", `\ufeff"'@name","n"\n"'=1+1",-2\n"a,b",3\n`]);
});

test("dropped files become cells, whose export runs alone and opens again", async (reader) => {
  await reader.open("// %% markdown\n// # My trips");
  await reader.drop("trips.csv", 'id,city,lat,lon\n1,Oslo,59.9,10.8\n1,"Lisbon, PT",38.7,-9.1\n');
  await becomes(reader.table("trips").rows, ["1 Lisbon, PT 38.7 -9.1", "1 Oslo 59.9 10.8"]);
  await reader.drop("notes.jsonl", '{"big":9007199254740993,"tags":["a"]}\n{"big":1}\n');
  await becomes(reader.table("notes").rows, ["1 null", '9007199254740993 ["a"]']);
  await reader.drop("geo.wasm", readFileSync(new URL("../../udf-sdk/examples/geo/geo.wasm", import.meta.url)));
  await becomes(reader.texts(".log"), /geo has .*haversine/);
  await reader.button("Code").click();
  await reader.write(
    4,
    'const far = trips.select((t) => ({ km: geo.haversine(52.5, 13.4, t.lat, t.lon).cast("int") }));\nawait far.print();',
  );
  await becomes(reader.table("far").rows, ["838", "2310"]);

  const exported = await reader.download(reader.button("Export"));
  assert.equal(exported.name, "my-trips.js");
  assert.match(runNatively(exported.text), /\| 2310/);
  await reader.visit(linkTo(""));
  await reader.button("Run this notebook").waitFor();
  await reader.page
    .locator(".library input[type=file]")
    .setInputFiles({ name: exported.name, mimeType: "text/javascript", buffer: Buffer.from(exported.text) });
  await becomes(reader.table("far").rows, ["838", "2310"]);
  assert.deepEqual(await reader.download(reader.button("Export")), exported);
});

test("a file that cannot be read says why, and changes nothing", async (reader) => {
  await reader.open(numbers(1));
  for (const [name, content, why] of [
    ["short.csv", "a,b\n1,2\n3\n", /short\.csv.*line: 3/],
    ["latin.csv", Buffer.from("a\ncaf\xe9\n", "latin1"), /not UTF-8/],
    ["large.csv", "a\n".repeat(1_600_000), /limit of 3 MiB/],
    ["photo.png", "", /opens \.csv/],
  ]) {
    await reader.drop(name, content);
    await becomes(reader.notice, why);
  }
  assert.equal(await reader.page.locator(".cell").count(), 1);
});
