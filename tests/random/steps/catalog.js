// The steps that pipelines are made of. A step has `build(...tables, options)`, and may have:
//
//   arity, weight            how many tables it reads, and how often it is drawn (1 if left out)
//   choose(random)           its options, as JSON
//   rows(...rows, options)   a twin that gives its rows from the rows of its inputs, or
//   stream(...updates, options)   one that gives its updates; hasTwin(options) says if it applies
//   buildPlainly             the same result from simpler operators
//   size(...sizes, options)  a guess at its rows, which keeps pipelines small
//   history(options)         whether the result depends on the order of arrival
//   needsAppendOnly(options), keepsAppendOnly(options)
//   repeatsIds(options, input)   whether an id can occur twice, so that nothing may read the result
//   fails, leavesErrors      whether it needs onError: "continue", and whether its result holds errors
import { recompute } from "../streams.js";

export const STEPS = {};
const DRAWS = [];

export function register(...modules) {
  const steps = modules.flatMap(Object.entries).filter(([, step]) => step.build);
  for (const [name, step] of steps.sort(([a], [b]) => (a < b ? -1 : 1))) {
    STEPS[name] = step;
    DRAWS.push(...Array(step.weight ?? 1).fill(name));
  }
}

export function anyStep(random, fits) {
  for (;;) {
    const name = random.pick(...DRAWS);
    const options = STEPS[name].choose?.(random) ?? {};
    if (fits(STEPS[name], options)) return { name, options };
  }
}

export const sizeAfter = ({ name, options }, sizes) => STEPS[name].size?.(...sizes, options) ?? sizes[0];

/** A function from the updates of the step's inputs to its own, if it has a twin. */
export function twinOf({ name, options }) {
  const { rows, stream, hasTwin } = STEPS[name];
  if (hasTwin?.(options) === false) return undefined;
  if (stream) return (inputs) => stream(...inputs, options);
  return rows && ((inputs) => recompute(inputs, (...tables) => rows(...tables, options)));
}
