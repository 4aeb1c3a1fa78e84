import type { Metrics } from "../grid/metrics";
import { type Item, justify, type Row } from "../grid/rows";
import { aspectOf } from "../photo/geometry";
import { monthName, plural, px } from "../ui/format";
import type { Listing, Month } from "./Listing";

export interface LibraryRow extends Row<Item> {
  month: string;
  /** The range of the listing that this row stands in for until it has come. */
  awaits?: [start: number, end: number];
}

/** A range of the listing that keeps the rows which it had before the library changed. */
export interface Hold {
  start: number;
  end: number;
  /** Dropped once out of view. The range stays a block of its own, so that its neighbours keep their rows. */
  rows?: LibraryRow[];
}

/** The most photos that are broken into rows together. */
export const BLOCK = 250;
const TYPICAL_ASPECT = 1.25;
/** Browsers cut off elements that are much taller. */
const MAX_HEIGHT = 14_000_000;

/** Shrinks the rows of a library that would not fit on a page. */
export function fitted(metrics: Metrics, photos: number): Metrics {
  const limit = Math.sqrt((MAX_HEIGHT * metrics.width) / (photos * TYPICAL_ASPECT));
  return { ...metrics, rowHeight: Math.floor(Math.min(metrics.rowHeight, limit)) };
}

export const headingKey = (month: string) => `heading ${month}`;

function heading({ month, start, end }: Month): LibraryRow {
  const band = (
    <h2 class="month">
      {monthName(month)} <small>{plural(end - start, "photo")}</small>
    </h2>
  );
  return { key: headingKey(month), month, height: 56, cells: [], band };
}

function block(
  listing: Listing,
  { month, end: monthEnd }: Month,
  start: number,
  end: number,
  metrics: Metrics,
) {
  const items = listing.slice(start, end)?.map((photo) => ({ photo }));
  if (items) {
    return justify(items, ({ photo }) => aspectOf(photo), metrics, end < monthEnd).map((row) => ({
      ...row,
      month,
    }));
  }
  const pitch = metrics.rowHeight + metrics.gap;
  const height =
    Math.ceil(((end - start) * TYPICAL_ASPECT * metrics.rowHeight) / metrics.width) * pitch - metrics.gap;
  const band = <div class="awaited" style={{ "--row": px(metrics.rowHeight), "--pitch": px(pitch) }} />;
  return [
    { key: `awaited ${start}`, month, height, cells: [], band, awaits: [start, end] } satisfies LibraryRow,
  ];
}

export function layOut(listing: Listing, hold: Hold | undefined, metrics: Metrics): LibraryRow[] {
  const rows: LibraryRow[] = [];
  for (const month of listing.months) {
    const inner = [hold?.start ?? 0, hold?.end ?? 0].filter((cut) => month.start < cut && cut < month.end);
    let start = month.start;
    for (const end of [...inner, month.end]) {
      const held = hold && hold.start <= start && end <= hold.end ? hold.rows : undefined;
      if (start === month.start && (!held || (start === hold?.start && held[0]?.cells.length))) {
        rows.push(heading(month));
      }
      if (held && start === hold?.start) rows.push(...held);
      const blocks = held ? 0 : Math.ceil((end - start) / BLOCK);
      const cut = (at: number) => start + Math.round(((end - start) * at) / blocks);
      for (let at = 0; at < blocks; at++) rows.push(...block(listing, month, cut(at), cut(at + 1), metrics));
      start = end;
    }
  }
  return rows;
}
