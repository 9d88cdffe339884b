export { coalesce, fillError, ifElse, lit, makeObject, makeTuple, require, unwrap } from "./expression.js";
export type { Expr } from "./expression.js";
export { apply, applyWithType, component, reducers, udf } from "./functions.js";
export type { ComponentFunction, UdfOptions } from "./functions.js";
export { inspect, isTable, onPrint } from "./inspect.js";
export type { Epoch, Inspection, InspectOptions, Operator, TableInfo } from "./inspect.js";
export { args, errorLog, io, lateRows, run, tableFromMarkdown, tableFromRows } from "./io.js";
export { live } from "./live.js";
export type { Input, KeyedInput, Live, View, ViewOptions } from "./live.js";
export { iterate } from "./table.js";
export type { Fields, RowOf, RunOptions, Selector, Table, Update } from "./table.js";
export {
  commonBehavior,
  exactlyOnceBehavior,
  intervalsOver,
  session,
  sliding,
  tumbling,
  utcNow,
} from "./time.js";
export type { Behavior, Window } from "./time.js";
export type {
  Datetime,
  DatetimeUtc,
  Duration,
  Json,
  JsonValue,
  NdArray,
  Pointer,
  Schema,
  TypeName,
} from "./values.js";
