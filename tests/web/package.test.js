// The packed package, installed into a new folder and used with no configuration.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { cpSync, mkdtempSync, readdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { build, createServer } from "vite";

import { launch, serve } from "./browser.js";

const root = join(import.meta.dirname, "../..");
const app = mkdtempSync(join(tmpdir(), "rillway-"));
const write = (name, text) => writeFileSync(join(app, name), text);
const run = (program, ...args) => execFileSync(program, args, { cwd: app, encoding: "utf8" }).trim();

/** Uses a live engine, a run, and the time zones, and leaves its findings in `result`. */
const pipeline = (specifier) => `
  import * as rw from "${specifier}";
  const live = rw.live();
  const orders = live.input({ schema: { id: "int", amount: "float" }, primaryKey: ["id"] });
  const view = live.view(orders.reduce((o) => ({ spent: rw.reducers.sum(o.amount) })));
  orders.upsert([{ id: 1, amount: 9.5 }, { id: 2, amount: 1 }]);
  const result = rw.tableFromRows([{ at: new Date(0) }])
    .select((r) => ({ hour: r.at.dt.toNaiveInTimezone("Asia/Tokyo").dt.hour() }))
    .collect()
    .then(([{ hour }]) => view.rows()[0].spent + " at " + hour);
`;
const EXPECTED = "10.5 at 9";
const pageOf = (script) =>
  `<!doctype html><link rel="icon" href="data:,"><script type="module" src="${script}"></script>`;

let browser;

before(async () => {
  run("npm", "pack", "--silent", join(root, "wasm/package"));
  write("package.json", '{ "type": "module" }');
  run(
    "npm",
    "install",
    "--no-audit",
    "--no-fund",
    `./${readdirSync(app).find((name) => name.endsWith(".tgz"))}`,
  );
  write("index.html", pageOf("/main.js"));
  write("worker.js", `${pipeline("rillway")} result.then((text) => postMessage(text));`);
  write(
    "main.js",
    `${pipeline("rillway")}
    new Worker(new URL("./worker.js", import.meta.url), { type: "module" }).onmessage = async ({ data }) =>
      (document.title = (await result) + ", " + data);`,
  );
  browser = await launch();
});

after(async () => {
  await browser?.close();
  rmSync(app, { recursive: true });
});

/** The title that the page gives itself, or its first error. */
async function titleOf(url) {
  const page = await browser.newPage();
  const failure = new Promise((_, reject) => page.on("pageerror", reject));
  const title = page.goto(url).then(() => page.waitForFunction(() => document.title));
  return Promise.race([failure, title.then((handle) => handle.jsonValue())]).finally(() => page.close());
}

async function served(context, folder, headers) {
  const server = await serve(folder, headers);
  context.after(server.close);
  return server.url;
}

test("it brings no other package, and runs in Node", () => {
  assert.deepEqual(
    readdirSync(join(app, "node_modules")).filter((name) => name[0] !== "."),
    ["rillway"],
  );
  write("node.js", `${pipeline("rillway")} console.log(await result, rw.args);`);
  assert.equal(
    run("node", "--disallow-code-generation-from-strings", "node.js", "--", "a"),
    `${EXPECTED} [ 'a' ]`,
  );
});

test("its types resolve and check", () => {
  cpSync(join(import.meta.dirname, "types/inference.ts"), join(app, "inference.ts"));
  for (const module of ["nodenext", "preserve"]) {
    assert.equal(
      run(join(root, "node_modules/.bin/tsc"), "--noEmit", "--strict", "--module", module, "inference.ts"),
      "",
    );
  }
});

test("it runs under Vite's dev server, in the page and in a worker", async (context) => {
  const vite = await createServer({ root: app, logLevel: "warn", server: { host: "127.0.0.1", port: 0 } });
  context.after(() => vite.close());
  await vite.listen();
  assert.equal(await titleOf(vite.resolvedUrls.local[0]), `${EXPECTED}, ${EXPECTED}`);
});

test("it runs from Vite's build, in the page and in a worker", async (context) => {
  await build({ root: app, logLevel: "error" });
  assert.equal(await titleOf(await served(context, join(app, "dist"))), `${EXPECTED}, ${EXPECTED}`);
});

test("it runs as a plain module from another origin, where eval is forbidden", async (context) => {
  const cdn = await served(context, join(app, "node_modules/rillway"), {
    "access-control-allow-origin": "*",
  });
  write("plain.html", pageOf("/plain.js"));
  write(
    "plain.js",
    `${pipeline(`${cdn}/src/browser.js`)}
    const refusal = (work) => { try { work(); } catch (error) { return error.message; } };
    document.title = [await result, refusal(() => orders.select("amont")), refusal(() => rw.io.csv.read("x"))].join("; ");`,
  );
  const site = await served(context, app, {
    "content-security-policy": `script-src 'self' ${cdn} 'wasm-unsafe-eval'`,
  });
  assert.match(
    await titleOf(`${site}/plain.html`),
    /^10\.5 at 9; unknown column "amont".*\/plain\.js:\d+\); .*this host has no csv connector/,
  );
});

test("the conformance suite passes in Chromium", async (context) => {
  symlinkSync(join(root, "tests/conformance"), join(app, "conformance"));
  write("suite.html", pageOf("/suite.js"));
  write(
    "suite.js",
    `
    import * as rw from "/node_modules/rillway/src/browser.js";
    import { run } from "/conformance/run.js";
    document.title = JSON.stringify(await run(rw));`,
  );
  const { passed, failed } = JSON.parse(await titleOf(`${await served(context, app)}/suite.html`));
  assert.ok(passed > 300 && failed === 0, `${passed} passed, ${failed} failed`);
});
