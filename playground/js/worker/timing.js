// What a temporal call says about time, in numbers that can be drawn: seconds where the times are datetimes.

/** @import { TableInfo } from "./types.js" */
/** @typedef {[start: number, end: number]} Span */

const SECONDS = { w: 604800, d: 86400, h: 3600, m: 60, s: 1, ms: 1e-3, us: 1e-6, ns: 1e-9 };
/** Where windows over datetimes start from, unless they have an origin. */
const DATETIME_ORIGIN = Date.UTC(1973, 0, 1) / 1000;
const MAX_WINDOWS = 120;
/** Sums of seconds are not exact, as the engine's nanoseconds are. */
const ROUNDING = 1e-3;

/** @param {unknown} time */
export function pointOf(time) {
  if (typeof time !== "string") return time === null ? NaN : Number(time);
  return Date.parse(time.endsWith("Z") ? time : `${time}Z`) / 1000;
}

/** @param {unknown} span a number, or a duration's text */
function lengthOf(span) {
  if (typeof span !== "string") return span === undefined || span === null ? undefined : Number(span);
  const parts = [...span.toLowerCase().matchAll(/([\d.]+)\s*(ms|us|ns|[wdhms])/g)];
  const length = parts.reduce((sum, [, count, unit]) => sum + Number(count) * Reflect.get(SECONDS, unit), 0);
  return span.startsWith("-") ? -length : length;
}

/** The column that each input's event time is in; none if the call is not temporal or computes its time. @param {TableInfo} info */
export function timeColumnsOf({ op, call }) {
  const isGated = ["windowReduce", "forget", "buffer", "ignoreLate"].includes(op);
  const times = isGated
    ? [call.time]
    : op === "join" && call.options.leftTime
      ? [call.options.leftTime, call.options.rightTime]
      : [];
  return times.every((time) => typeof time.of === "number") ? times.map((time) => String(time.column)) : [];
}

export class Timing {
  /** @param {TableInfo} info @param {boolean} isDatetime */
  constructor({ op, call }, isDatetime) {
    const { window, behavior } = call.options ?? {};
    this.window = window;
    this.isDatetime = isDatetime;
    this.isExactlyOnce = behavior?.kind === "exactlyOnce";
    this.delay = lengthOf(op === "buffer" ? call.threshold : behavior?.options.delay);
    this.cutoff = this.isExactlyOnce
      ? (lengthOf(behavior.options.shift) ?? 0)
      : lengthOf(op === "buffer" ? null : (call.threshold ?? behavior?.options.cutoff));
  }

  /** The windows that hold any of these times, in order. @type {(times: number[]) => Span[]} */
  windowsOver(times) {
    const { duration, hop = duration, ratio, origin, maxGap } = this.window?.options ?? {};
    const [gap, step] = [lengthOf(maxGap), lengthOf(hop)];
    /** @type {Span[]} */
    const spans = [];
    for (const time of times.toSorted((a, b) => a - b)) {
      const last = spans.at(-1);
      if (gap !== undefined && last && time - last[1] < gap) last[1] = time;
      else if (gap !== undefined) spans.push([time, time]);
      else if (step !== undefined) {
        const length = lengthOf(duration) ?? step * ratio;
        const zero = origin === undefined ? (this.isDatetime ? DATETIME_ORIGIN : 0) : pointOf(origin);
        const after = last ? Math.round((last[0] - zero) / step) + 1 : origin === undefined ? -Infinity : 0;
        let nth = Math.max(after, Math.floor((time - zero - length) / step) + 1);
        for (; zero + nth * step <= time && spans.length < MAX_WINDOWS; nth++)
          spans.push([zero + nth * step, zero + nth * step + length]);
      }
    }
    return spans;
  }

  /** The watermark at which a row first has an effect. @type {(time: number, windows: Span[]) => number} */
  releaseOf(time, windows) {
    const isSession = this.window?.kind === "session";
    const [start, end] = windows.find(([from, to]) => from <= time && (time < to || (isSession && time === to))) ?? [
      time,
      time,
    ];
    return this.isExactlyOnce ? this.closingOf(end) : start + (this.delay ?? -Infinity);
  }

  /** @type {(time: number, watermark: number) => boolean} */
  mayBeLate(time, watermark) {
    const end = this.windowsOver([time]).at(0)?.[1] ?? time;
    return end + (this.cutoff ?? Infinity) <= watermark + ROUNDING;
  }

  /** The watermark from which a window takes no more rows. @param {number} end */
  closingOf(end) {
    return end + (lengthOf(this.window?.options.maxGap) ?? 0) + (this.cutoff ?? Infinity);
  }
}
