// The worker's one link to the world. src/kernel/protocol.rs describes the messages.

/** Left here by site/sandbox.html. @type {MessagePort} */
const port = Reflect.get(globalThis, "pagePort");
Reflect.deleteProperty(globalThis, "pagePort");

/** @type {{ path: string, resolve(bytes: ArrayBuffer | null): void }[]} */
let wanted = [];

/** @param {Record<string, unknown>} report */
export function tell(report) {
  // Half a surrogate pair is valid in JavaScript's strings, but not in Rust's.
  port.postMessage(JSON.stringify(report, (_, value) => (typeof value === "string" ? value.toWellFormed() : value)));
}

/** The port keeps what comes before this. @param {(command: any) => void} obey */
export function onCommand(obey) {
  port.onmessage = ({ data }) => {
    if (typeof data === "string") return obey(JSON.parse(data));
    const [path, bytes] = data;
    for (const request of wanted) if (request.path === path) request.resolve(bytes);
    wanted = wanted.filter((request) => request.path !== path);
  };
}

/** One of the files in the package's `engine` folder. @type {(path: string) => Promise<ArrayBuffer>} */
export async function fileFromPage(path) {
  const bytes = await new Promise((resolve) => {
    wanted.push({ path, resolve });
    tell({ file: path });
  });
  if (bytes === null) throw new TypeError(`cannot load ${path}`);
  return bytes;
}
