import * as rw from "rillway";

/** @typedef {{ rate: number, disorder: number }} Pace rows a second, and how many seconds late one may be */
/** @typedef {{ t: number, n: number, random(): number, pick<T>(items: T[]): T }} Draw */

/**
 * A table of made-up rows, the same in every run. The playground feeds it without end; elsewhere it gives
 * one minute's rows at once, a second to an epoch.
 * @param {Partial<Pace> & Record<string, any>} options the pace, and the options of `rw.io.fromIterable`
 * @param {(draw: Draw) => any} makeRow gets the event time in seconds, the row's number, and random helpers
 * @param {(pace: Pace, start: () => (seconds: number) => any[]) => any} feed
 */
export function generate(
  { rate = 1, disorder = 0, ...options },
  makeRow,
  feed = (_pace, start) => ({ [Symbol.iterator]: () => Array(60).fill(1).map(start()).values() }),
) {
  if (!(rate > 0 && rate <= 1e6)) throw new RangeError("rate must be above 0 and at most 1,000,000 rows a second");
  if (!(disorder >= 0 && disorder < Infinity)) throw new RangeError("disorder must be 0 or more seconds");
  const pace = { rate, disorder };
  const start = () => {
    let [seed, now, n, owed] = [2024, 0, 0, 0];
    const random = () => (seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0) / 2 ** 32;
    /** @type {Draw["pick"]} */
    const pick = (items) => items[Math.floor(random() * items.length)];
    return (/** @type {number} */ seconds) => {
      const length = Math.ceil((owed += pace.rate * seconds));
      const from = now;
      [owed, now] = [owed - length, now + seconds];
      return Array.from({ length }, (_, at) => {
        const t = from + (seconds * at) / length - random() ** 3 * pace.disorder;
        return makeRow({ t: Math.max(0, Math.round(t * 100) / 100), n: ++n, random, pick });
      });
    };
  };
  return rw.io.fromIterable(feed(pace, start), /** @type {any} */ (options));
}
