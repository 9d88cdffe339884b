// What the JavaScript suite leaves out: views and engines in Node, and all of it in Chromium.
// Usage: node --expose-gc run.js WORK, after `run.py --js --work WORK` has installed the peers there.
import { mkdirSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

import { firstResult } from "./first-result.js";

const show = (host, figures) =>
  Object.entries(figures).forEach(([name, figure]) =>
    console.log(host.padEnd(10) + name.padEnd(52) + figure.padStart(10)),
  );

async function memory() {
  for (let round = 0; round < 3; round++) await sleep(10, globalThis.gc());
  const { heapUsed, external } = process.memoryUsage();
  return heapUsed + external;
}

show("node", { "import to first result, ms": await firstResult("rillway") });
show("node", await (await import("./views.js")).views(memory));

// Loaded only now, so that they weigh on no figure above.
const { buildSync } = await import("esbuild");
const { launch, serve } = await import("../../web/browser.js");
const { WORKLOADS } = await import("../js/workloads.js");

const [work, here] = [resolve(process.argv[2]), import.meta.dirname];
const site = join(work, "build/web");
const adapters = { rillway: join(here, "adapter.js"), "db-ivm": join(work, "build/js/engines/db-ivm.js") };
const modules = {
  ...adapters,
  package: "rillway",
  ...Object.fromEntries(["page", "views", "first-result"].map((name) => [name, join(here, `${name}.js`)])),
};
mkdirSync(site, { recursive: true });
writeFileSync(join(site, "index.html"), "<!doctype html><title>Benchmarks</title>");
buildSync({
  entryPoints: modules,
  absWorkingDir: here,
  outdir: site,
  bundle: true,
  minify: true,
  format: "esm",
});

const [browser, server] = [await launch(), await serve(site)];
/** Each figure gets a page, and so a process, of its own. */
async function inPage(work, argument) {
  const page = await browser.newPage();
  await page.goto(server.url);
  return page.evaluate(work, argument).finally(() => page.close());
}
try {
  show("chromium", {
    "import to first result, ms": await inPage(async () =>
      (await import("/first-result.js")).firstResult("/package.js"),
    ),
  });
  show("chromium", await inPage(async () => (await import("/views.js")).views()));
  for (const workload of Object.keys(WORKLOADS)) {
    for (const engine of Object.keys(adapters)) {
      const measure = async ([engine, workload]) =>
        (await import("/page.js")).measure((await import(`/${engine}.js`)).open, workload);
      show("chromium", { [`${workload}, ${engine}, ms`]: await inPage(measure, [engine, workload]) });
    }
  }
} finally {
  await browser.close();
  server.close();
}
