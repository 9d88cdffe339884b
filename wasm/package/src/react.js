// `rillway/react`: a view as a hook.

import { useMemo, useSyncExternalStore } from "react";

/** React may throw a render away without a word, so a view that nothing subscribes to by then is disposed. */
const ABANDONED_MS = 1000;

/**
 * @template Row
 * @param {() => import("../types/live.js").View<Row>} open
 */
function storeOf(open) {
  /** @type {import("../types/live.js").View<Row> | undefined} */
  let view;
  /** @type {readonly Row[] | undefined} */
  let rows;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  let timer;
  const dispose = () => {
    view?.dispose();
    view = undefined;
  };
  return {
    read() {
      if (view === undefined && rows !== undefined) return rows;
      if (view === undefined) [view, timer] = [open(), setTimeout(dispose, ABANDONED_MS)];
      return (rows = view.rows());
    },
    /** @param {() => void} changed */
    subscribe(changed) {
      clearTimeout(timer);
      const unsubscribe = (view ??= open()).subscribe(changed);
      return () => {
        unsubscribe();
        // StrictMode subscribes again at once.
        timer = setTimeout(dispose);
      };
    },
  };
}

/** @type {typeof import("../types/react.js").useView} */
export function useView(open, deps) {
  const { subscribe, read } = useMemo(() => storeOf(open), deps);
  return useSyncExternalStore(subscribe, read, read);
}
