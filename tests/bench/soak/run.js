// Runs pipeline.js under the command and in Node at once, and says whether their memory stays flat.
// `node run.js RILLWAY [MINUTES]`, on Linux.
import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";

const [rillway, minutes = "60"] = process.argv.slice(2);
const [pipeline, seconds] = [join(import.meta.dirname, "pipeline.js"), minutes * 60];
const [PARTS, SAMPLES_PER_PART, MOST_GROWTH] = [6, 60, 1.1];

const residentMiB = (pid) => /VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1] / 1024;
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

async function sample(host, pid) {
  const medians = [];
  while (medians.length < PARTS) {
    const samples = [];
    while (samples.length < SAMPLES_PER_PART) {
      samples.push(residentMiB(pid));
      await pause((seconds * 1000) / (PARTS * SAMPLES_PER_PART + 1));
    }
    medians.push(median(samples));
    console.log(`${host}: part ${medians.length} of ${PARTS}, median ${medians.at(-1).toFixed(1)} MiB`);
  }
  return medians;
}

async function soak(host, program, args) {
  const running = promisify(execFile)(program, [...args, String(seconds)]);
  const [{ stdout }, medians] = await Promise.all([running, sample(host, running.child.pid)]);
  // In the first part the keys fill up.
  const growth = medians.at(-1) / medians[1];
  console.log(
    `${host}: ${stdout.trim()} changes; the last part has ${growth.toFixed(2)}x the memory of the second`,
  );
  if (growth > MOST_GROWTH) process.exitCode = 1;
}

await Promise.all([
  soak("native", rillway, ["run", pipeline, "--threads", "2", "--"]),
  soak("node", process.execPath, [pipeline]),
]);
