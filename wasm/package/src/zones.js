// `import "rillway/zones"` loads the time zones with the script, so that their first use makes no request.

// @ts-ignore: the build makes this file
import all from "../engine/zones.json" with { type: "json" };
import { zones } from "./host/zones.js";

zones.all = /** @type {any} */ (all);
