import type { Hit, Outline, Region } from "../api/types";
import { classes } from "../ui/format";
import { CANVAS, outlineOf, pathOf, WHOLE } from "./geometry";

const ROUNDING = 30;

const isBox = (outline: Outline) => outline.flat().length === 8;

/** Traces parts of the photo that it lies over, and shades the rest. */
export function Spotlight({ outlines, class: name }: { outlines: Outline[]; class?: string }) {
  if (outlines.length === 0) return null;
  const lit = outlines.map((outline) => pathOf(outline, isBox(outline) ? 0 : ROUNDING)).join("");
  return (
    <svg
      class={classes("spotlight", name)}
      viewBox={`0 0 ${CANVAS} ${CANVAS}`}
      preserveAspectRatio="none"
      aria-hidden="true"
    >
      <path class="shade" d={pathOf(outlineOf(WHOLE)) + lit} />
      <path class="halo" d={lit} />
      <path class="edge" d={lit} />
    </svg>
  );
}

/** Where a hit matched, by the fine outlines if they have come. Two terms may share a region. */
export function matchOutlines(hit: Hit, fine: Region[] | undefined): Outline[] {
  const distinct = new Map(hit.regions.map((region) => [region.id, region]));
  return [...distinct.values()].map((coarse) => (fine?.find(({ id }) => id === coarse.id) ?? coarse).outline);
}
