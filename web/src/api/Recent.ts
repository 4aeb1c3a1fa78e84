/** A map that forgets what has gone unused for longest. */
export class Recent<T> {
  private readonly entries = new Map<string, T>();

  constructor(private readonly capacity: number) {}

  get(key: string): T | undefined {
    const value = this.entries.get(key);
    return value === undefined ? undefined : this.set(key, value);
  }

  set(key: string, value: T): T {
    this.entries.delete(key);
    this.entries.set(key, value);
    const [oldest] = this.entries.keys();
    if (oldest !== undefined && this.entries.size > this.capacity) this.entries.delete(oldest);
    return value;
  }

  obtain(key: string, create: () => T): T {
    return this.get(key) ?? this.set(key, create());
  }

  delete(key: string) {
    this.entries.delete(key);
  }
}
