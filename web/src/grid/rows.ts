import type { ComponentChild } from "preact";
import type { Photo } from "../api/types";
import { clamp } from "../ui/clamp";
import type { Metrics } from "./metrics";

export interface Item {
  photo: Photo;
}

export interface Cell<T> {
  item: T;
  left: number;
  width: number;
}

/** A row of photos, or a band across the grid with other content. */
export interface Row<T> {
  key: string;
  height: number;
  cells: Cell<T>[];
  band?: ComponentChild;
}

export type Placed<R> = R & { top: number };

const MAX_STRETCH = 1.5;

/**
 * Breaks items into rows that fill the width. A row depends only on the items up to the next one after it,
 * unless `isFlush` asks for a full last row too.
 */
export function justify<T extends Item>(
  items: T[],
  aspectOf: (item: T) => number,
  { width, gap, rowHeight }: Metrics,
  isFlush = false,
): Row<T>[] {
  const shapes = items.map((item) => ({ item, aspect: clamp(aspectOf(item), 0.4, 4) }));
  const ideal = width / rowHeight;
  const rows: Row<T>[] = [];
  let remaining = shapes.reduce((sum, { aspect }) => sum + aspect, 0);

  for (let start = 0, end = 0; start < shapes.length; start = end) {
    const goal = isFlush ? remaining / Math.max(1, Math.round(remaining / ideal)) : ideal;
    let sum = 0;
    for (let next = shapes[end]; next && (sum === 0 || sum + next.aspect / 2 <= goal); next = shapes[++end]) {
      sum += next.aspect;
    }
    remaining -= sum;
    const filling = (width - gap * (end - start - 1)) / sum;
    const isRagged = end === shapes.length && filling > rowHeight * (isFlush ? MAX_STRETCH : 1.15);
    const height = isRagged ? rowHeight : filling;

    let edge = 0;
    const cells = shapes.slice(start, end).map(({ item, aspect }) => {
      const left = Math.round(edge);
      edge += aspect * height + gap;
      return { item, left, width: Math.round(edge - gap) - left };
    });
    rows.push({ key: cells[0]?.item.photo.id ?? "", height: Math.round(height), cells });
  }
  return rows;
}

export function place<R extends { height: number }>(rows: R[], gap: number): Placed<R>[] {
  let next = 0;
  return rows.map((row) => {
    const top = next;
    next += row.height + gap;
    return { ...row, top };
  });
}

export function heightOf(rows: Placed<{ height: number }>[]): number {
  const last = rows.at(-1);
  return last ? last.top + last.height : 0;
}

/** The rows that reach into a span of the grid. */
export function rowsWithin<R extends Placed<{ height: number }>>(
  rows: R[],
  top: number,
  bottom: number,
): R[] {
  const firstWhere = (holds: (row: R) => boolean) => {
    let [low, high] = [0, rows.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (holds(rows[middle] as R)) high = middle;
      else low = middle + 1;
    }
    return low;
  };
  return rows.slice(
    firstWhere((row) => row.top + row.height > top),
    firstWhere((row) => row.top >= bottom),
  );
}

export const itemsOf = <T>(rows: Row<T>[]): T[] => rows.flatMap((row) => row.cells.map((cell) => cell.item));

export const holds = (row: Row<Item>, id: string) => row.cells.some(({ item }) => item.photo.id === id);
