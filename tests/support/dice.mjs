/** A seeded source of choices. */
export class Dice {
  constructor(seed) {
    this.state = seed * 7919 + 1;
  }

  below(limit) {
    this.state = (this.state * 48271) % 2147483647;
    return this.state % limit;
  }

  pick(items) {
    return items[this.below(items.length)];
  }

  shuffle(items) {
    const rest = [...items];
    return items.map(() => rest.splice(this.below(rest.length), 1)[0]);
  }

  word() {
    return Array.from({ length: 6 }, () => this.pick('abcdefghijklmnopqrstuvwxyz')).join('');
  }
}
