import { signal } from "@preact/signals";
import type { Chip } from "../api/types";

const HUES = ["var(--accent)", "#4fd8ff", "#ff85c8", "#a4f05a"];

/** The search bar's chips that have outlines in the hits. */
export const outlinedChips = signal<Chip[]>([]);

/** The colour that ties a term's outlines to its chip. */
export function hueOf(term: string): string | undefined {
  const at = outlinedChips.value.findIndex(({ kind, text }) =>
    kind === "group" ? text.includes(term) : text === term,
  );
  return HUES[Math.max(0, at) % HUES.length];
}
