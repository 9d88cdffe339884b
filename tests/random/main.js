// Random pipelines over random update streams. See README.md.
import * as rw from "rillway";
import { check } from "./check.js";
import { generate } from "./generate.js";
import { hash } from "./random.js";
import { show, shrink } from "./shrink.js";

const [mode, first, count, perDigest = "100"] = rw.args;
if (!["check", "digest", "show"].includes(mode) || ![first, count, perDigest].every((number) => /^\d+$/.test(number))) {
  throw new Error("the arguments are check|digest|show FIRST_SEED SEEDS [SEEDS_PER_DIGEST]");
}

const failureOf = (program) =>
  check(program, true).then(
    () => undefined,
    (error) => error,
  );
const kindOf = (error) => error?.message.split("\n")[0].replace(/-?\d+/g, "").slice(0, 40);

async function report(seed, error) {
  const stillFails = async (program) => kindOf(await failureOf(program)) === kindOf(error);
  const small = await shrink(generate(seed), stillFails);
  console.log(`FAIL seed ${seed}: ${((await failureOf(small)) ?? error).message}\n${show(small)}`);
}

const end = Number(first) + Number(count);
let [digest, failed] = [0, 0];
for (let seed = Number(first); seed < end; seed++) {
  try {
    const program = generate(seed);
    const updates = await check(program, mode === "check");
    if (mode === "show") console.log(`seed ${seed}\n${show(program)}\n${updates}`);
    digest = hash(updates, digest);
  } catch (error) {
    failed++;
    await report(seed, error);
  }
  if ((seed + 1) % Number(perDigest) === 0 || seed + 1 === end) {
    console.log(`digest up to seed ${seed}: ${digest.toString(16)}`);
    digest = 0;
  }
}
console.log(`${count - failed} passed, ${failed} failed`);
if (failed) throw new Error("random pipelines failed");
