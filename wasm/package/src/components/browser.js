// What components need of a browser.

import { loader } from "./index.js";

export const load = loader({
  async read(location) {
    const response = await fetch(location);
    if (!response.ok) throw new Error(`the server answered with status ${response.status}`);
    return new Uint8Array(await response.arrayBuffer());
  },
  // A browser cannot stop code that runs on this thread.
  within: (run) => ({ value: run() }),
});
