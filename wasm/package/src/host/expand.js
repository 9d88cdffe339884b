// Decompresses the browser's engine, as xtask/src/wasm/shrink.rs has compressed it.
//
// A browser's own decompression is asynchronous and has no LZMA, and a library's decoder, itself
// uncompressed, would take back a sixth of what LZMA saves. This one reads only what the build writes.

/** Where each kind of probability starts. A length has two choices, two short trees and a long one. */
const [IS_MATCH, IS_REPEAT, IS_FIRST, IS_SECOND, IS_THIRD, IS_LONG] = [0, 12, 24, 36, 48, 60];
const [SLOT, SPECIAL, ALIGN, LENGTH, REPEAT_LENGTH, LITERAL] = [72, 328, 456, 472, 746, 1020];

/** The range decoder. Its 32-bit registers live in a typed array, which keeps them off the heap. */
class Bits {
  #registers = Int32Array.of(-1, 0);
  #probabilities = new Uint16Array(LITERAL + (0x300 << 4)).fill(1024);
  #input;
  #at = 18;

  /** @param {Uint8Array} input */
  constructor(input) {
    this.#input = input;
    this.#registers[1] = new DataView(input.buffer).getInt32(14);
  }

  /**
   * A number of `count` bits, the highest first. Those read so far choose the probability of the next, among
   * those after `start`. So does `guide`, a byte, for as long as they agree with it.
   * @type {(start: number, count: number, guide: number) => number}
   */
  tree(start, count, guide) {
    const registers = this.#registers;
    const probabilities = this.#probabilities;
    let range = registers[0];
    let code = registers[1];
    let node = 1;
    for (let guided = guide < 0 ? 0 : 256, left = count; left > 0; left--) {
      guide <<= 1;
      const index = start + guided + (guide & guided) + node;
      const probability = probabilities[index];
      const bound = Math.imul(range >>> 11, probability);
      // All ones if the bit is set. The bit is hard to predict, so nothing branches on it.
      const mask = (+(code >>> 0 < bound >>> 0) - 1) | 0;
      range = ((range - bound) & mask) | (bound & ~mask);
      code = (code - (bound & mask)) | 0;
      probabilities[index] = probability - ((probability - (2017 & ~mask)) >> 5);
      node = (node << 1) - mask;
      guided &= ~(guide ^ mask);
      if (range >>> 24 === 0) {
        range <<= 8;
        code = (code << 8) | this.#input[this.#at++];
      }
    }
    registers[0] = range;
    registers[1] = code;
    return node - (1 << count);
  }

  /** @param {number} index */
  bit(index) {
    return this.tree(index - 1, 1, -1);
  }

  /** A number whose bits each have an even chance. @param {number} count */
  even(count) {
    const registers = this.#registers;
    let value = 0;
    for (let left = count; left > 0; left--) {
      const bit = +(registers[1] >>> 0 >= (registers[0] >>>= 1));
      registers[1] -= registers[0] & -bit;
      value = (value << 1) | bit;
      if (registers[0] >>> 24 === 0) {
        registers[0] <<= 8;
        registers[1] = (registers[1] << 8) | this.#input[this.#at++];
      }
    }
    return value;
  }

  /** As `tree`, with the lowest bit first. @type {(start: number, count: number) => number} */
  reversedTree(start, count) {
    let value = 0;
    for (let bits = this.tree(start, count, -1), left = count; left > 0; left--, bits >>= 1)
      value = (value << 1) | (bits & 1);
    return value;
  }

  /** @param {number} start */
  length(start) {
    if (this.bit(start) === 0) return 2 + this.tree(start + 2, 3, -1);
    return this.bit(start + 1) === 0 ? 10 + this.tree(start + 10, 3, -1) : 18 + this.tree(start + 18, 8, -1);
  }

  /** @param {number} length */
  distance(length) {
    const slot = this.tree(SLOT + (Math.min(length - 2, 3) << 6), 6, -1);
    if (slot < 4) return slot;
    const count = (slot >> 1) - 1;
    const base = (2 | (slot & 1)) << count;
    if (slot < 14) return base + this.reversedTree(SPECIAL + base - slot, count);
    return base + (this.even(count - 4) << 4) + this.reversedTree(ALIGN, 4);
  }
}

/** LZMA with a header that gives the size, and lc = 4, lp = 0, pb = 0. @param {Uint8Array} input */
function decompress(input) {
  const bits = new Bits(input);
  const output = new Uint8Array(new DataView(input.buffer).getUint32(5, true));
  const recent = new Int32Array(4);
  for (let at = 0, state = 0; at < output.length;) {
    if (bits.bit(IS_MATCH + state) === 0) {
      output[at] = bits.tree(
        LITERAL + 0x300 * (at > 0 ? output[at - 1] >> 4 : 0),
        8,
        state < 7 ? -1 : output[at - recent[0] - 1],
      );
      at++;
      state = state < 4 ? 0 : state - (state < 10 ? 3 : 6);
      continue;
    }
    const repeats = bits.bit(IS_REPEAT + state) === 1;
    const age = !repeats
      ? 3
      : bits.bit(IS_FIRST + state) && 1 + (bits.bit(IS_SECOND + state) && 1 + bits.bit(IS_THIRD + state));
    const length =
      age === 0 && bits.bit(IS_LONG + state) === 0 ? 1 : bits.length(repeats ? REPEAT_LENGTH : LENGTH);
    const distance = repeats ? recent[age] : bits.distance(length);
    for (let older = age; older > 0; older--) recent[older] = recent[older - 1];
    recent[0] = distance;
    state = state < 7 ? (!repeats ? 7 : length === 1 ? 9 : 8) : repeats ? 11 : 10;
    for (const end = at + length; at < end; at++) output[at] = output[at - distance - 1];
  }
  return output;
}

/** @param {Uint8Array} compressed */
export function expand(compressed) {
  const parted = decompress(compressed);
  const tail = new DataView(parted.buffer, parted.length - 16);
  const [start, end, locals, offsets] = [0, 4, 8, 12].map((at) => tail.getUint32(at, true));
  const next = parted.subarray(-16 - 5 * 256);
  const module = parted.slice(0, -next.length);
  const rest = merge(module.subarray(start, end), parted, next, start, locals, offsets);
  module.set(parted.subarray(rest, locals), end);
  return module;
}

/**
 * Fills `code` from three places in `parted`, and returns how far the first has come.
 * @type {(code: Uint8Array, parted: Uint8Array, next: Uint8Array, rest: number, local: number, offset: number) => number}
 */
function merge(code, parted, next, rest, local, offset) {
  for (let at = 0, state = 0; at < code.length; at++) {
    const byte = parted[state === 1 ? local++ : state === 2 ? offset++ : rest++];
    code[at] = byte;
    state = next[(state << 8) | byte];
  }
  return rest;
}
