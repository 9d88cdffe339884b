// One run of an operator's callback, and the guard against the operators that JavaScript does not let us trap.
//
// `row.a === 1`, `x && y` and `row.flag ? x : y` each drop an expression. So whatever a callback reads or
// builds must be in its result.

import { mistake } from "./site.js";

/** @typedef {import("./expression.js").Expression} Expression */

export class Scope {
  /** The callback that runs now. @type {Scope | undefined} */
  static current;

  /** What the callback has read or built. @type {Expression[]} */
  made = [];

  /**
   * Runs a callback, and checks what it leaves behind.
   * @template T
   * @param {(scope: Scope) => T} callback
   * @param {(result: T) => Expression[]} expressionsOf
   * @returns {T}
   */
  static run(callback, expressionsOf) {
    const outer = Scope.current;
    const scope = (Scope.current = new Scope());
    try {
      const result = callback(scope);
      scope.#refuseLeftovers(expressionsOf(result));
      return result;
    } finally {
      Scope.current = outer;
      scope.made = [];
    }
  }

  /** Refuses a row of this scope anywhere but in its callback. */
  mustBeCurrent() {
    if (Scope.current === this) return;
    throw mistake(
      "a row can be used only in the callback that received it; to reach another table, use join or ix",
    );
  }

  /** @param {Expression[]} results */
  #refuseLeftovers(results) {
    const used = new Set(results);
    for (const expression of used) {
      expression.scope?.mustBeCurrent();
      for (const part of expression.parts) used.add(part);
    }
    const dropped = this.made.filter((expression) => !used.has(expression)).pop();
    if (dropped === undefined) return;
    throw mistake(
      `${describe(dropped)} is not in the callback's result. JavaScript's operators drop expressions: ` +
        "use .eq() for ===, .ne() for !==, .and() for &&, .or() for ||, .not() for !, rw.coalesce() for ??, " +
        "and rw.ifElse() for ? : and if",
    );
  }
}

/** @param {Expression} expression */
function describe({ head }) {
  if ("column" in head) return `the column ${JSON.stringify(head.column)} was read but`;
  return `the expression ${head.call ?? head.reducer ?? "udf"}(…) was built but`;
}
