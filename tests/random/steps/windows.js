// Windows, their behaviors, and the time gates.
import * as rw from "rillway";
import * as gates from "../gates.js";
import { END, groups, ordered, recompute, rowsAt, timesOf } from "../streams.js";
import { CLOCKS, anyBehavior, anyClock, behaviorOf, mod, typed } from "./common.js";
import { aggregates, aggregatesTwin, anyAggregates, haveTwins } from "./reducers.js";

export function anyWindow(random) {
  const [hop, origin] = [random.int(2, 8), random.oneIn(4) ? random.int(-3, 9) : undefined];
  return random.pick(
    { hop, duration: hop, origin },
    { hop, duration: random.int(1, 3 * hop), origin },
    { maxGap: random.int(1, 5) },
  );
}

export function windowOf({ hop, duration, origin, maxGap, byPredicate }, clock) {
  const { span, point } = CLOCKS[clock];
  if (byPredicate) return rw.session({ predicate: (earlier, later) => later - earlier < span(maxGap) });
  if (maxGap) return rw.session({ maxGap: span(maxGap) });
  const options = { duration: span(duration), origin: origin === undefined ? undefined : point(origin) };
  return hop === duration ? rw.tumbling(options) : rw.sliding({ ...options, hop: span(hop) });
}

/** A copy of each row for each of its windows, with the window's `start` and `end`. */
export function inWindows(rows, { hop, duration, origin, maxGap }, instance) {
  if (maxGap) return groups(rows, (r) => r[instance]).flatMap((group) => inSessions(group, maxGap));
  return rows.flatMap((r) => {
    const copies = [];
    for (let start = r.t - mod(r.t - (origin ?? 0), hop); start + duration > r.t && !(start < origin); start -= hop) {
      copies.push({ ...r, id: `${r.id}@${start}`, start, end: start + duration });
    }
    return copies;
  });
}

function inSessions(rows, maxGap) {
  const sessions = [];
  for (const r of ordered(rows, ({ t }) => t)) {
    if (sessions.length === 0 || r.t - sessions.at(-1).at(-1).t >= maxGap) sessions.push([]);
    sessions.at(-1).push(r);
  }
  return sessions.flatMap((session) => session.map((r) => ({ ...r, start: session[0].t, end: session.at(-1).t })));
}

function throughBehavior(copies, behavior, duration) {
  const { shift } = behavior;
  const {
    delay,
    cutoff,
    keepResults = true,
  } = shift === undefined ? behavior : { delay: duration + shift, cutoff: shift };
  const [time, closes] = [(r) => r.t, (r) => r.end + cutoff];
  const timely = cutoff === undefined ? copies : gates.ignoreLate(copies, time, closes);
  const released = delay === undefined ? timely : gates.buffer(timely, time, (r) => r.start + delay);
  return keepResults ? released : gates.forget(released, (r) => Math.max(r.t, r.start + (delay ?? -Infinity)), closes);
}

/** A session closes `cutoff` after its gap has passed. A change is late if it would need a closed session. */
function sessionsUnder(updates, { maxGap }, behavior, instance) {
  const { shift } = behavior;
  const { delay, cutoff = Infinity, keepResults = true } = shift === undefined ? behavior : { cutoff: shift };
  let [watermark, open, closed, shown] = [-Infinity, [], [], []];
  const changes = timesOf([...updates, { time: END }]).flatMap((time) => {
    const epoch = updates.filter((update) => update.time === time);
    const touches = (r) => (other) => other[instance] === r[instance] && r.t < other.t + maxGap;
    const isLate = (r) =>
      (r.t + maxGap + cutoff <= watermark || closed.some(touches(r))) &&
      !open.some((other) => other.t <= r.t && touches(r)(other));
    const rows = rowsAt(
      [...open.map((row) => ({ time, diff: 1, row })), ...epoch.filter(({ row }) => !isLate(row))],
      time,
    );
    watermark = Math.max(
      watermark,
      time === END && shift !== undefined ? Infinity : -Infinity,
      ...epoch.map(({ row }) => row.t),
    );
    const isClosed = (r) => Math.max(r.end + maxGap + cutoff, r.start + (delay ?? 0)) <= watermark;
    const labelled = inWindows(rows, { maxGap }, instance);
    [open, closed] = [labelled.filter((r) => !isClosed(r)), [...closed, ...labelled.filter(isClosed)]];
    const gone = shown;
    shown = [...(shift === undefined ? open : []), ...(keepResults ? closed : [])].map((r) => ({
      ...r,
      id: `${r.id}@${r.start}`,
    }));
    return [...gone.map((row) => ({ time, diff: -1, row })), ...shown.map((row) => ({ time, diff: 1, row }))];
  });
  return delay === undefined
    ? changes
    : gates.buffer(
        changes,
        (r) => r.t,
        (r) => r.start + delay,
      );
}

const windowRows = (copies, p) =>
  groups(
    ordered(copies, (r) => r.t),
    (r) => [r[p.instance], r.start],
  ).map((rows) => ({
    ...aggregatesTwin(rows, p),
    k: (rows[0][p.instance] ?? 0) + mod(p.window.maxGap ? rows.at(-1).t : rows[0].end, 2),
    t: rows[0].start,
  }));

export const windowBy = {
  weight: 5,
  choose(random) {
    const [window, clock] = [anyWindow(random), anyClock(random)];
    if (window.maxGap && clock !== "datetime") window.byPredicate = random.oneIn(3);
    const once = { shift: random.int(0, 4) };
    const behavior = window.byPredicate
      ? undefined
      : random.pick(undefined, undefined, once, anyBehavior(random), anyBehavior(random));
    return { window, clock, behavior, instance: random.pick("k", undefined), ...anyAggregates(random) };
  },
  build(a, p) {
    const { time, back } = CLOCKS[p.clock];
    const options = {
      window: windowOf(p.window, p.clock),
      instance: p.instance,
      behavior: behaviorOf(p.behavior, p.clock),
    };
    return a
      .windowBy((r) => time(r.t), options)
      .reduce((r, w) =>
        typed({
          ...aggregates(r, p),
          k: back(w.end)
            .mod(2)
            .add(p.instance ? w.instance : 0),
          t: back(w.start),
        }),
      );
  },
  hasTwin: haveTwins,
  stream(a, p) {
    if (!p.behavior) return recompute([a], (rows) => windowRows(inWindows(rows, p.window, p.instance), p));
    if (p.window.maxGap)
      return recompute([sessionsUnder(a, p.window, p.behavior, p.instance)], (rows) => windowRows(rows, p));
    const copies = a.flatMap((update) => inWindows([update.row], p.window).map((row) => ({ ...update, row })));
    return recompute([throughBehavior(copies, p.behavior, p.window.duration)], (rows) => windowRows(rows, p));
  },
  size: (a) => a + 10,
  history: (p) => p.behavior !== undefined || p.int === "many",
  repeatsIds: (p) => Boolean(p.window.maxGap && p.behavior),
};

/** Over distinct points. */
export const intervalsOver = {
  arity: 2,
  choose: (random) => ({
    clock: anyClock(random),
    lower: random.int(-5, 1),
    width: random.int(0, 6),
    isOuter: random.oneIn(2),
    behavior: random.oneIn(3) ? anyBehavior(random) : undefined,
  }),
  build(a, b, { clock, lower, width, isOuter, behavior }) {
    const { time, span, back } = CLOCKS[clock];
    const at = [b.groupBy("t").reduce((r) => ({ t: r.t })), (r) => time(r.t)];
    const window = rw.intervalsOver({ at, lowerBound: span(lower), upperBound: span(lower + width), isOuter });
    const { count, max } = rw.reducers;
    return a
      .windowBy((r) => time(r.t), { window, behavior: behaviorOf(behavior, clock) })
      .reduce((r, w) => typed({ k: count(), t: back(w.location), v: max(r.v), x: 0, s: "o" }));
  },
  rows: (a, b, { lower, width, isOuter }) =>
    [...new Set(b.map((r) => r.t))].flatMap((t) => {
      const inside = a.filter((r) => r.t >= t + lower && r.t <= t + lower + width);
      const v = ordered(inside, (r) => r.v).at(-1)?.v ?? null;
      return inside.length || isOuter ? [{ k: inside.length, t, v, x: 0, s: "o" }] : [];
    }),
  hasTwin: (p) => !p.behavior,
  size: (_, b) => b,
  history: (p) => p.behavior !== undefined,
  repeatsIds: (p) => p.behavior !== undefined,
};

export const gate = {
  weight: 3,
  choose: (random) => ({
    kind: random.pick("buffer", "ignoreLate", "forget"),
    clock: anyClock(random),
    threshold: random.int(0, 12),
  }),
  build: (a, { kind, clock, threshold }) => a[kind]((r) => CLOCKS[clock].time(r.t), CLOCKS[clock].span(threshold)),
  stream: (a, { kind, threshold }) =>
    gates[kind](
      a,
      (r) => r.t,
      (r) => r.t + threshold,
    ),
  history: () => true,
  // Half of an update can pass while the other is dropped or held.
  repeatsIds: ({ kind }, input) => kind !== "forget" && !input.appendOnly,
  keepsAppendOnly: ({ kind }) => kind !== "forget",
};
