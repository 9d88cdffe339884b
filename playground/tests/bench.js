// `cargo xtask bench playground [SECONDS]`: what a first visit loads and how soon it shows a result, how soon an edit
// shows, and how the page fares under 100,000 updates a second (for 600 seconds, unless told otherwise).
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { gzipSync } from "node:zlib";

import { launch, serve } from "../../tests/web/browser.js";
import { LAPTOP, Reader, becomes } from "./support.js";

const SITE = process.env.PLAYGROUND;
const SECONDS = Number(process.argv[2] ?? 600);
const REPEATS = 7;
const SAMPLES = 10;

const summary = (times) =>
  `median ${Math.round(times.toSorted((a, b) => a - b)[times.length >> 1])} ms, worst ${Math.round(Math.max(...times))} ms`;

/** Runs in the page: when the frame came that first had this text in a grid. */
function watchFor(text) {
  const isThere = () => [...document.querySelectorAll(".lines")].some((lines) => lines.textContent.includes(text));
  globalThis.seen = new Promise((resolve) => {
    const look = () => (isThere() ? resolve(performance.now()) : requestAnimationFrame(look));
    look();
  });
}

async function newReader(browser, url) {
  return new Reader(await (await browser.newContext(LAPTOP)).newPage(), `${url}/`);
}

async function firstVisits(browser, url) {
  const [times, paths] = [[], new Set()];
  for (let visit = 0; visit < REPEATS; visit++) {
    const reader = await newReader(browser, url);
    reader.page.on(
      "request",
      (request) => request.url().startsWith("http") && paths.add(new URL(request.url()).pathname),
    );
    await reader.page.addInitScript(watchFor, "latte");
    await reader.visit();
    times.push(await reader.page.evaluate(() => globalThis.seen));
    await reader.page.context().close();
  }
  const bytes = [...paths].map((path) => gzipSync(readFileSync(join(SITE, path.replace(/\/$/, "/index.html")))).length);
  console.log(
    `first visit: ${Math.round(bytes.reduce((a, b) => a + b) / 1000)} kB gzip in ${paths.size} files; first result: ${summary(times)}`,
  );
}

async function edits(browser, url) {
  const reader = await newReader(browser, url);
  await reader.visit();
  await reader.page.evaluate(() =>
    addEventListener("keydown", (event) => (globalThis.pressed = event.timeStamp), true),
  );
  const timed = async (result, edit) => {
    await reader.page.evaluate(watchFor, result);
    await edit();
    return reader.page.evaluate(async () => (await globalThis.seen) - globalThis.pressed);
  };
  const [rows, code] = [[], []];
  for (let nth = 1; nth <= REPEATS; nth++) {
    rows.push(await timed(`${nth}00000`, () => reader.table("menu").change("tea", { price: `${nth}00000` })));
    code.push(
      await timed(`${nth}4321`, () =>
        reader.write(3, `const leader = takings.select((t) => ({ ...t, n: ${nth}4321 }));`),
      ),
    );
  }
  console.log(`an edit of a row: ${summary(rows)}; of a cell's code: ${summary(code)}`);
  await reader.page.context().close();
}

/** Of the processes of the page and of its sandbox, as Linux tells it. */
async function residentMiB(browser) {
  const session = await browser.newBrowserCDPSession();
  const { processInfo } = await session.send("SystemInfo.getProcessInfo");
  await session.detach();
  const kibibytes = ({ id }) => Number(/VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${id}/status`, "utf8"))[1]);
  return Math.round(
    processInfo.filter(({ type }) => type === "renderer").reduce((sum, found) => sum + kibibytes(found), 0) / 1024,
  );
}

async function load(browser, url) {
  const reader = await newReader(browser, url);
  await reader.visit("#guide=dashboard");
  await reader.page.getByLabel("Rate").press("End");
  await becomes(reader.texts(".size"), /newest 100,000 of/);
  await reader.page.evaluate(() => {
    globalThis.longTasks = [];
    new PerformanceObserver((list) =>
      globalThis.longTasks.push(...list.getEntries().map(({ duration }) => duration)),
    ).observe({ type: "longtask" });
  });
  const rows = async () => Number(/of ([\d,]+) rows/.exec(await reader.texts(".size")())[1].replaceAll(",", ""));
  const [before, start, memory] = [await rows(), performance.now(), []];
  for (let sample = 0; sample < SAMPLES; sample++) {
    await sleep((1000 * SECONDS) / SAMPLES);
    memory.push(await residentMiB(browser));
  }
  const rate = Math.round(((await rows()) - before) / ((performance.now() - start) / 1000));
  const longTasks = await reader.page.evaluate(() => globalThis.longTasks);
  console.log(
    `${SECONDS} s at ${rate} input rows a second: ${longTasks.length} tasks over 50 ms [${longTasks}]; memory in MiB: ${memory.join(" ")}`,
  );
}

const [browser, server] = await Promise.all([launch(), serve(SITE)]);
try {
  for (const measure of [firstVisits, edits, load]) await measure(browser, server.url);
} finally {
  await Promise.all([browser.close(), server.close()]);
}
