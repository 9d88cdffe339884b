// Interval, window and as-of joins.
import * as gates from "../gates.js";
import { groups, ordered, recompute } from "../streams.js";
import { CLOCKS, anyBehavior, anyClock, anyHow, behaviorOf, joinTwin, pair, pairTwin } from "./common.js";
import { anyWindow, inWindows, windowOf } from "./windows.js";

const anyJoin = (random) => ({ clock: anyClock(random), how: anyHow(random), on: random.pick("k", "k", undefined) });
const perhapsBehavior = (random) => (random.oneIn(2) ? anyBehavior(random) : undefined);

function optionsOf({ clock, how, on, behavior }) {
  const time = (r) => CLOCKS[clock].time(r.t);
  return { leftTime: time, rightTime: time, how, on, ...(behavior && { behavior: behaviorOf(behavior, clock) }) };
}

function throughBehavior(updates, { delay, cutoff, keepResults } = {}) {
  const [time, closes] = [(r) => r.t, (r) => r.t + cutoff];
  const released = delay === undefined ? updates : gates.buffer(updates, time, (r) => r.t + delay);
  return cutoff === undefined
    ? released
    : gates.forget(gates.ignoreLate(released, time, closes), time, closes, keepResults);
}

const withBehavior = {
  arity: 2,
  weight: 2,
  history: (p) => p.behavior !== undefined,
  repeatsIds: (p) => p.behavior !== undefined,
};

export const intervalJoin = {
  ...withBehavior,
  choose: (random) => ({
    ...anyJoin(random),
    lower: random.int(-5, 2),
    width: random.int(0, 6),
    behavior: perhapsBehavior(random),
  }),
  build(a, b, p) {
    const { span } = CLOCKS[p.clock];
    return a
      .intervalJoin(b, { ...optionsOf(p), lowerBound: span(p.lower), upperBound: span(p.lower + p.width) })
      .select(pair);
  },
  stream(a, b, { on, how, lower, width, behavior }) {
    const matches = (l, r) => l[on] === r[on] && r.t - l.t >= lower && r.t - l.t <= lower + width;
    const pairs = (left, right) => joinTwin(left, right, how, matches).map(([l, r]) => pairTwin(l, r));
    return gates.withoutForgetting(
      recompute(
        [a, b].map((side) => throughBehavior(side, behavior)),
        pairs,
      ),
    );
  },
  size: (a, b) => a + b + (a * b) / 5,
  keepsAppendOnly: (p) => p.how === "inner" && !p.behavior,
};

export const windowJoin = {
  arity: 2,
  choose: (random) => ({ ...anyJoin(random), window: anyWindow(random) }),
  build: (a, b, p) => a.windowJoin(b, { ...optionsOf(p), window: windowOf(p.window, p.clock) }).select(pair),
  rows(a, b, { on, how, window }) {
    const copies = inWindows([...a.map((r) => ({ ...r, left: true })), ...b], window, on);
    const matches = (l, r) => l[on] === r[on] && l.start === r.start;
    return joinTwin(
      copies.filter((r) => r.left),
      copies.filter((r) => !r.left),
      how,
      matches,
    ).map(([l, r]) => pairTwin(l, r));
  },
  size: (a, b) => 3 * (a + b) + (a * b) / 2,
};

function closest(rows, { t }, direction) {
  const inOrder = ordered(rows, (r) => r.t);
  const [before, after] = [inOrder.filter((r) => r.t <= t).at(-1), inOrder.find((r) => r.t >= t)];
  if (direction === "nearest") return before && (!after || t - before.t < after.t - t) ? before : after;
  return direction === "forward" ? after : before;
}

/** Each key keeps the newest of its forgotten rows. */
function sparingNewest(updates, on) {
  const forgotten = updates
    .filter(({ time }) => time % 2 === 1)
    .map(({ time, diff, row }) => ({ time, diff: -diff, row }));
  const newest = (rows) =>
    groups(
      ordered(rows, (r) => r.t),
      (r) => r[on],
    ).map((group) => group.at(-1));
  return [...updates, ...recompute([forgotten], newest)];
}

export const asofJoin = {
  ...withBehavior,
  choose: (random) => ({
    ...anyJoin(random),
    how: random.pick("left", "left", "right", "outer"),
    direction: random.pick("backward", "backward", "forward", "nearest"),
    behavior: perhapsBehavior(random),
  }),
  build: (a, b, p) => a.asofJoin(b, { ...optionsOf(p), direction: p.direction }).select(pair),
  stream(a, b, { on, how, direction, behavior }) {
    const sides = [a, b].map((side) => throughBehavior(side, behavior));
    // Only the join's own cutoff spares a row, not a `forget` further up.
    const spared = (side) => (behavior?.cutoff !== undefined && behavior.keepResults ? sparingNewest(side, on) : side);
    const answers = (asker, isStrict) =>
      recompute([sides[asker], spared(sides[1 - asker])], (asking, others) =>
        asking.map((row) => {
          const match = closest(
            others.filter((other) => other[on] === row[on] && !(isStrict && other.t === row.t)),
            row,
            direction,
          );
          return asker === 0 ? pairTwin(row, match) : pairTwin(match, row);
        }),
      );
    // In an outer join only one of two rows of the same time finds the other.
    const [ofLeft, ofRight] = [
      answers(0, how === "outer" && direction === "backward"),
      answers(1, how === "outer" && direction === "forward"),
    ];
    return gates.withoutForgetting([...(how === "right" ? [] : ofLeft), ...(how === "left" ? [] : ofRight)]);
  },
  size: (a, b) => a + b,
};
