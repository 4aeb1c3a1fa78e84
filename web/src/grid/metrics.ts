import { computed, signal } from "@preact/signals";

const pageWidth = signal(document.body.clientWidth);

new ResizeObserver(([entry]) => {
  if (entry) pageWidth.value = Math.floor(entry.contentRect.width);
}).observe(document.body);

export interface Metrics {
  width: number;
  margin: number;
  gap: number;
  rowHeight: number;
}

/** The same bound as in the style sheets. */
export const isPhone = computed(() => pageWidth.value <= 720);

/** Known before anything is drawn, so that a page has its full height when Back restores its scroll position. */
export const metrics = computed((): Metrics => {
  const page = pageWidth.value;
  if (isPhone.value) return { width: page, margin: 0, gap: 2, rowHeight: 124 };
  return { width: page - 48, margin: 24, gap: 4, rowHeight: Math.min(260, 150 + page / 28) };
});
