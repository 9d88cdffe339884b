// Seeded random numbers, and a hash. Both use 32-bit integers only, so every host gets the same.

export class Random {
  constructor(seed) {
    this.state = Math.imul(seed + 1, 0x9e3779b1);
  }

  /** A whole number from `least` to `most`. */
  int(least, most) {
    let bits = (this.state = (this.state + 0x6d2b79f5) | 0);
    bits = Math.imul(bits ^ (bits >>> 16), 0x21f0aaad);
    bits = Math.imul(bits ^ (bits >>> 15), 0x735a2d97);
    return least + (((bits ^ (bits >>> 15)) >>> 0) % (most - least + 1));
  }

  oneIn(n) {
    return this.int(1, n) === 1;
  }

  pick(...choices) {
    return choices[this.int(0, choices.length - 1)];
  }

  key(object) {
    return this.pick(...Object.keys(object));
  }
}

export function hash(text, start = 0x811c9dc5) {
  let sum = start;
  for (let at = 0; at < text.length; at++) sum = Math.imul(sum ^ text.charCodeAt(at), 0x01000193);
  return sum >>> 0;
}
