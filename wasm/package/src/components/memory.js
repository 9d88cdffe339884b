// JavaScript cannot refuse a module's `memory.grow`, so the limit is written into the module.

const PAGE_BYTES = 65536;
const MAX_PAGES = 65536;
const HEADER_BYTES = 8;
const MEMORY_SECTION = 5;
const HAS_MAXIMUM = 1;

/** LEB128. @param {number} n @returns {number[]} */
const encoded = (n) => (n < 128 ? [n] : [(n % 128) + 128, ...encoded(Math.floor(n / 128))]);

/**
 * A copy of a valid core module in which no memory can grow past `limit` bytes.
 * @param {Uint8Array<ArrayBuffer>} module
 * @param {number} limit
 */
export function withMemoryLimit(module, limit) {
  let at = HEADER_BYTES;
  /** @returns {number} */
  const number = () => (module[at] >= 128 ? (module[at++] % 128) + 128 * number() : module[at++]);
  while (at < module.length) {
    const [id, start, size] = [module[at++], at, number()];
    if (id !== MEMORY_SECTION) {
      at += size;
      continue;
    }
    const count = number();
    const memories = Array.from({ length: count }, () => {
      const [flags, least] = [module[at++], number()];
      const most = Math.min(
        flags & HAS_MAXIMUM ? number() : MAX_PAGES,
        Math.floor(limit / PAGE_BYTES / count),
      );
      if (least > most) throw new Error(`it passed its memory limit of ${limit} bytes`);
      return [flags | HAS_MAXIMUM, ...encoded(least), ...encoded(most)];
    });
    const section = [...encoded(count), ...memories.flat()];
    const middle = [...encoded(section.length), ...section];
    const limited = new Uint8Array(start + middle.length + module.length - at);
    limited.set(module.subarray(0, start));
    limited.set(middle, start);
    limited.set(module.subarray(at), start + middle.length);
    return limited;
  }
  return module;
}
