// Slow twins of the time gates. `clock` gives a row's event time, and `limit` the watermark at which it is due.
import { END, consolidate, timesOf } from "./streams.js";

/** Calls `visit` with each epoch's updates, and with the watermark before and after them. */
function eachEpoch(updates, clock, visit) {
  let watermark = -Infinity;
  const changes = consolidate(updates);
  const results = timesOf(changes).flatMap((time) => {
    const [epoch, before] = [changes.filter((update) => update.time === time), watermark];
    watermark = Math.max(watermark, ...epoch.map(({ row }) => clock(row)));
    return visit(epoch, time, before, watermark);
  });
  return consolidate(results);
}

export const ignoreLate = (updates, clock, limit) =>
  eachEpoch(updates, clock, (epoch, _, watermark) => epoch.filter(({ row }) => limit(row) > watermark));

export function buffer(updates, clock, limit) {
  let held = [];
  const released = eachEpoch(updates, clock, (epoch, time, _, watermark) => {
    const waiting = [...held, ...epoch];
    held = waiting.filter(({ row }) => limit(row) > watermark);
    return waiting.filter(({ row }) => limit(row) <= watermark).map((update) => ({ ...update, time }));
  });
  return consolidate([...released, ...held.map((update) => ({ ...update, time: END }))]);
}

export function forget(updates, clock, limit, marked) {
  let [kept, forgotten] = [[], -Infinity];
  return eachEpoch(updates, clock, (all, time, watermark) => {
    const epoch = all.filter(({ diff, row }) => diff > 0 || limit(row) > forgotten);
    forgotten = watermark;
    const known = [...kept, ...epoch];
    kept = known.filter(({ row }) => limit(row) > watermark);
    const due = known.filter(({ row }) => limit(row) <= watermark);
    return [...epoch, ...due.map(({ diff, row }) => ({ time: marked ? time + 1 : time, diff: -diff, row }))];
  });
}

export const withoutForgetting = (updates) => updates.filter(({ time }) => time % 2 === 0);
