// Runs random pipelines until a given time, where they fail, so that the next stage resumes them from there.
// The arguments are the first seed, the number of seeds, and that time; or "plain" for a run without persistence.
import * as rw from "rillway";
import { Pipeline } from "../random/check.js";
import { generate } from "../random/generate.js";

const [first, count, failAt] = rw.args.map(Number);
const isPlain = rw.args[2] === "plain";

/** Gives the times that this stage had to run. */
async function stage(seed) {
  const program = generate(seed);
  const pipeline = new Pipeline(program);
  const built = pipeline.build({});
  const path = (name) => `${isPlain ? "plain" : "resumed"}/${seed}-${name}.jsonl`;
  for (const at of pipeline.outputs) {
    rw.io.jsonlines.write(
      pipeline.shown(built, at, program.columns).withColumns((r) => ({ id: r.$id })),
      path(at),
    );
  }
  if (program.logs) {
    rw.io.jsonlines.write(rw.errorLog(), path("errors"));
    rw.io.jsonlines.write(rw.lateRows(), path("late"));
  }
  const [times, ran] = [[...pipeline.times, (pipeline.times.at(-1) ?? 0) + 2], []];
  const tick = async (time) => {
    ran.push(time);
    if (!(time >= failAt)) return String(time);
    // Time for the checkpoint of the epoch before.
    await new Promise((resolve) => setTimeout(resolve, 20));
    return `${time}\n`;
  };
  // Plain text refuses a line break, whatever onError says.
  const clock = rw.tableFromRows(times.map((time) => ({ at: time, __time__: time })));
  rw.io.plaintext.write(
    clock.select((r) => ({ at: rw.applyWithType(tick, "string", r.at) })),
    path("clock"),
  );
  const persistence = isPlain ? undefined : { path: `state/${seed}`, interval: "0s" };
  await rw.run({ ...pipeline.options, persistence }).catch((error) => {
    if (!error.message.includes("plain text cannot hold")) throw new Error(`seed ${seed}: ${error.message}`);
  });
  return ran;
}

let epochs = 0;
for (let seed = first; seed < first + count; seed++) epochs += (await stage(seed)).length;
console.log(epochs);
