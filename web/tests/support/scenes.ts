import { mkdirSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { PNG } from "pngjs";

type Colour = [number, number, number];

const RED: Colour = [215, 25, 25];
const BLUE: Colour = [25, 40, 215];
const YELLOW: Colour = [225, 215, 25];
// prettier-ignore
const GROUNDS: Colour[] = [
  [30, 130, 40], [128, 128, 128], [15, 15, 15], [235, 235, 235],
  [20, 225, 30], [20, 220, 220], [220, 30, 220], [20, 125, 130],
  [130, 20, 130], [150, 230, 150], [235, 160, 200], [120, 70, 20],
  [150, 200, 240], [15, 60, 20], [160, 110, 235], [20, 230, 140],
];
const [WIDTH, HEIGHT] = [160, 120];

/** The slab on the left, and the one on the right. */
const KINDS = { red: [RED, null], blue: [null, BLUE], both: [RED, BLUE], yellow: [YELLOW, null] } as const;

export type Kind = keyof typeof KINDS;

export const PER_KIND = GROUNDS.length;
/** Fractions of a photo that lie inside its slabs, whatever the variant. */
export const LEFT = { from: [0.17, 0.45], to: [0.33, 0.55] } as const;
export const RIGHT = { from: [0.67, 0.45], to: [0.83, 0.55] } as const;

export const MARKUP = `<img src=x onerror=alert(1)>&amp;"'`;

/** Up to two slabs on a plain ground. Each variant has its own ground; a copy differs by one pixel, and stacks. */
export function scene(kind: Kind, variant: number, copy = 0): Buffer {
  const png = new PNG({ width: WIDTH, height: HEIGHT });
  const ground = GROUNDS[variant] ?? RED;
  const top = variant & 4 ? 4 : 48;
  const shift = variant & 8 ? 2 : 22;
  for (let y = 0; y < HEIGHT; y++) {
    for (let x = 0; x < WIDTH; x++) {
      const isInSlab = y >= top && y < top + 68 && x % 80 >= shift && x % 80 < shift + 56;
      const colour = (isInSlab ? KINDS[kind][x < 80 ? 0 : 1] : null) ?? ground;
      const mark = x + y === 0 ? copy : 0;
      png.data.set([...colour.map((value) => value + mark), 255], 4 * (y * WIDTH + x));
    }
  }
  return PNG.sync.write(png);
}

export function save(folder: string, name: string, bytes: Buffer | string, date: Date) {
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, name), bytes);
  utimesSync(join(folder, name), date, date);
}

/**
 * Photos named like `red-0.png`, eight a month from April 2024 back; two near-copies of `yellow-0.png`; and a
 * photo and a broken file with markup in their names.
 */
export function paintLibrary(folder: string) {
  const kinds = Object.keys(KINDS) as Kind[];
  const dateOf = (variant: number, at: number) =>
    new Date(2024, 3 - (variant >> 1), 20 - 8 * (variant % 2) - at, 12);
  for (let variant = 0; variant < PER_KIND; variant++) {
    kinds.forEach((kind, at) =>
      save(folder, `${kind}-${variant}.png`, scene(kind, variant), dateOf(variant, at)),
    );
  }
  for (const copy of [1, 2]) save(folder, `yellow-0-copy${copy}.png`, scene("yellow", 0, copy), dateOf(0, 3));
  save(folder, `${MARKUP}.png`, scene("yellow", 1, 1), dateOf(0, -1));
  save(folder, `${MARKUP}.jpg`, scene("red", 0).subarray(0, 40), dateOf(0, 0));
}

export const PHOTOS = 4 * PER_KIND + 3;
