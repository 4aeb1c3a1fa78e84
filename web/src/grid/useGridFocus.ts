import { signal } from "@preact/signals";
import type { RefObject } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { viewedId } from "../app/route";
import { clamp } from "../ui/clamp";
import { useKeys } from "../ui/useKeys";
import { type Cell, holds, type Item, itemsOf, type Placed, type Row } from "./rows";

type Rows = Placed<Row<Item>>[];

/** Room for the bars that stick to the top and bottom of the window. */
const CLEARANCE = { top: 128, bottom: 72 };

/** The photo to focus as soon as it has been drawn. */
const wanted = signal<string | null>(null);

export function focusPhoto(id: string) {
  // At once if possible, so that the next key finds the focus already there.
  const link = document.querySelector<HTMLElement>(`[data-cell="${id}"] a`);
  link?.focus({ preventScroll: true });
  wanted.value = id;
}

const cellId = (element: Element | null) => element?.closest<HTMLElement>("[data-cell]")?.dataset.cell;

export const focusedId = () => cellId(document.activeElement);
export const hoveredId = () => cellId(document.querySelector("[data-cell]:hover"));

function neighbour(rows: Rows, id: string, across: number, down: number): Item | undefined {
  if (across !== 0) {
    const items = itemsOf(rows);
    return items[items.findIndex(({ photo }) => photo.id === id) + across];
  }
  const filled = rows.filter((row) => row.cells.length > 0);
  const at = filled.findIndex((row) => holds(row, id));
  const from = filled[at]?.cells.find(({ item }) => item.photo.id === id);
  const cells = filled[at + down]?.cells ?? [];
  const isBeyond = ({ left, width }: Cell<Item>) => from && left + width >= from.left + from.width / 2;
  return (cells.find(isBeyond) ?? cells.at(-1))?.item;
}

/** Arrow keys move between photos. The grid also follows the viewer, and takes the focus back from it. */
export function useGridFocus(grid: RefObject<HTMLElement | null>, rows: Rows, visible: () => Rows) {
  const viewed = viewedId.value;
  const followed = useRef<string | null>(null);
  const gridTop = () => grid.current?.getBoundingClientRect().top ?? 0;

  const reveal = (id: string, onlyIfHidden: boolean) => {
    const row = rows.find((candidate) => holds(candidate, id));
    if (!row) return false;
    const top = gridTop() + row.top;
    const isInView = top + row.height > CLEARANCE.top && top < innerHeight;
    const fitting = clamp(top, CLEARANCE.top, innerHeight - CLEARANCE.bottom - row.height);
    if (!(onlyIfHidden && isInView)) scrollBy(0, top - fitting);
    return true;
  };

  const target = wanted.value;
  useLayoutEffect(() => {
    if (viewed && viewed !== followed.current && reveal(viewed, true)) followed.current = viewed;
    const left = viewed ? null : followed.current;
    const id = target ?? left;
    if (!id) return;
    const exists = reveal(id, !target);
    const link = grid.current?.querySelector<HTMLElement>(`[data-cell="${id}"] a`);
    // The page is inert until the viewer's removal has been drawn.
    queueMicrotask(() => link?.focus({ preventScroll: true }));
    if (link || !exists) wanted.value = followed.current = null;
  });

  const move = (across: number, down: number) => () => {
    const from = focusedId();
    const [first] = itemsOf(visible().filter((row) => gridTop() + row.top + row.height / 2 > CLEARANCE.top));
    const to = from ? neighbour(rows, from, across, down) : first;
    if (to) focusPhoto(to.photo.id);
  };
  useKeys(
    { ArrowLeft: move(-1, 0), ArrowRight: move(1, 0), ArrowUp: move(0, -1), ArrowDown: move(0, 1) },
    !viewed,
  );
}
