import { computed, signal } from "@preact/signals";
import { ApiError } from "../api/client";
import type { Photo } from "../api/types";
import { revision } from "../app/activity";
import { isPhone, metrics } from "../grid/metrics";
import { heightOf, itemsOf, place } from "../grid/rows";
import { BLOCK, fitted, type Hold, layOut, type LibraryRow } from "./layout";
import { Listing } from "./Listing";

const SCRUBBER_WIDTH = 36;

/** What the library page shows. It outlives the page, so that Back finds the same rows. */
export const shown = signal<{ listing: Listing; hold?: Hold } | undefined>(undefined);
export const failure = signal<ApiError | undefined>(undefined);

let visible: LibraryRow[] = [];
let shownRevision: unknown = null;
let isRefreshing = false;

export const spansMonths = computed(() => (shown.value?.listing.months.length ?? 0) > 1);

export const libraryMetrics = computed(() => {
  const width = metrics.value.width - (isPhone.value || !spansMonths.value ? 0 : SCRUBBER_WIDTH);
  return fitted({ ...metrics.value, width }, shown.value?.listing.total ?? 0);
});

export const rows = computed(() => {
  const now = shown.value;
  if (!now?.listing.arrivals.value) return [];
  return place(layOut(now.listing, now.hold, libraryMetrics.value), libraryMetrics.value.gap);
});

const hiddenBy = ({ start, end, rows }: Hold) => (rows ? end - start - itemsOf(rows).length : 0);

/** New photos that belong among those in view, and wait so as not to move them. */
export const heldBack = computed(() => (shown.value?.hold ? hiddenBy(shown.value.hold) : 0));

export function release() {
  const now = shown.peek();
  if (now?.hold?.rows) shown.value = { ...now, hold: { ...now.hold, rows: undefined } };
}

// Held rows were cut to the old width.
metrics.subscribe(release);

export function onView(inView: LibraryRow[], near: LibraryRow[]) {
  visible = inView;
  const { listing, hold } = shown.peek() ?? {};
  // A page that fails is asked for again at the next scroll, or when the server is back.
  for (const { awaits } of near) if (awaits) listing?.load(...awaits).catch(() => undefined);
  if (hold?.rows?.every(({ key }) => !near.some((row) => row.key === key))) release();
}

/** Fetches the surroundings of a photo that was opened by its address. */
export async function loadAround(photo: Photo) {
  const listing = shown.peek()?.listing;
  const at = await listing?.locate(photo);
  if (at !== undefined) await listing?.load(at - BLOCK, at + BLOCK);
}

/** Where the rows in view belong in a newer listing, unless photos among them have gone. */
async function holdOf(inView: LibraryRow[], listing: Listing): Promise<Hold | undefined> {
  const held = inView.slice(0, inView.findLastIndex((row) => row.cells.length > 0) + 1);
  const photos = itemsOf(held).map(({ photo }) => photo);
  const [first, last] = [photos[0], photos.at(-1)];
  if (!first || !last || held.some((row) => row.awaits)) return undefined;
  const [from, to] = await Promise.all([listing.locate(first), listing.locate(last)]);
  if (from === undefined || to === undefined || to + 1 - from < photos.length) return undefined;
  await listing.load(from - BLOCK, to + BLOCK);
  const isAtTop = held[0]?.key === rows.peek()[0]?.key;
  const start = isAtTop ? 0 : held[0]?.cells.length ? from : (listing.monthOf(first)?.start ?? from);
  return { start, end: to + 1, rows: held };
}

/** Catches up with the library, if it has changed. */
export async function refresh() {
  const wanted = revision.peek();
  if (isRefreshing || wanted === shownRevision) return;
  isRefreshing = true;
  try {
    const listing = await Listing.fetch();
    const inView = visible;
    const fillsWindow = heightOf(rows.peek()) > innerHeight;
    const hold = fillsWindow ? await holdOf(inView, listing) : undefined;
    // Rows that were scrolled into view meanwhile would move, so the next poll tries again.
    if (fillsWindow && inView[0]?.key !== visible[0]?.key) return;
    shown.value = { listing, hold };
    shownRevision = wanted;
    failure.value = undefined;
  } catch (error) {
    failure.value = ApiError.from(error);
  } finally {
    isRefreshing = false;
  }
}
