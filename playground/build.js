// Bundles the site. `cargo xtask playground` runs it as `node build.js GLUE SITE`, after it has built the Rust.

import { cp, mkdir, readFile, readdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

import { build } from "esbuild";

const [glue, site] = process.argv.slice(2);
const here = (/** @type {string} */ path) => fileURLToPath(new URL(path, import.meta.url));
const common = /** @type {const} */ ({
  absWorkingDir: here("."),
  bundle: true,
  format: "esm",
  minify: true,
  logLevel: "warning",
});

/** The worker is loaded from a blob. Under this name the package tells its own stack frames from the cells'. */
const WORKER_URL = "file:///rillway/src/browser.js";
/** A guide names the component as a file, so that it runs from the repository. In the site it holds it. */
const COMPONENT = "udf-sdk/examples/geo/geo.wasm";

async function copyGuides() {
  const inlined = `data:application/wasm;base64,${await readFile(here(`../${COMPONENT}`), "base64")}`;
  await mkdir(join(site, "notebooks"), { recursive: true });
  for (const name of await readdir(here("notebooks"))) {
    const text = await readFile(here(`notebooks/${name}`), "utf8");
    if (name !== "generate.js") await writeFile(join(site, "notebooks", name), text.replace(COMPONENT, inlined));
  }
}

await cp(here("site"), site, { recursive: true });
await Promise.all([
  build({
    ...common,
    stdin: {
      contents: `import start from ${JSON.stringify(glue)}; start({ module_or_path: "page.wasm" });`,
      resolveDir: here("."),
    },
    alias: { "rillway-editor": "./js/editor/index.js" },
    outfile: join(site, "page.js"),
  }),
  build({ ...common, entryPoints: ["styles/page.css"], outfile: join(site, "page.css") }),
  build({
    ...common,
    entryPoints: ["js/worker/main.js"],
    define: { "import.meta.url": JSON.stringify(WORKER_URL) },
    footer: { js: `//# sourceURL=${WORKER_URL}` },
    outfile: join(site, "worker.js"),
  }),
  cp(here("../wasm/package/engine/jco"), join(site, "engine/jco"), {
    recursive: true,
    filter: (path) => !/\.[jt]s$/.test(path),
  }),
  copyGuides(),
]);
