// Runs the cases against Rillway: `rillway run rillway.js -- [topic…]`, or `node rillway.js [topic…]`.
import * as rw from "rillway";
import { run } from "./run.js";

const { failed } = await run(rw, rw.args.length ? rw.args : undefined);
if (failed) throw new Error("the conformance suite failed");
