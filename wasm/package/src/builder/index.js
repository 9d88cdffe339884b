// The public names of the module "rillway", in every host.

export { args } from "./backend.js";
export { coalesce, fillError, ifElse, lit, makeObject, makeTuple, require, unwrap } from "./expression.js";
export { apply, applyWithType, reducers, udf } from "./functions.js";
export { inspect, isTable, onPrint } from "./inspect.js";
export { errorLog, io, lateRows, tableFromMarkdown, tableFromRows } from "./io.js";
export { iterate } from "./iterate.js";
export { live } from "./live.js";
export { run } from "./run.js";
export {
  commonBehavior,
  exactlyOnceBehavior,
  intervalsOver,
  session,
  sliding,
  tumbling,
  utcNow,
} from "./time.js";
