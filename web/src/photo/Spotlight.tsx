import type { Hit, Outline } from "../api/types";
import { hueOf } from "../query/hues";
import { classes } from "../ui/format";
import { CANVAS, outlineOf, pathOf, WHOLE } from "./geometry";

const ROUNDING = 30;

export interface Trace {
  outline: Outline;
  hue?: string;
}

const isBox = (outline: Outline) => outline.flat().length === 8;

/** Traces parts of the photo that it lies over, and can shade the rest. */
export function Spotlight({ traces, class: name }: { traces: Trace[]; class?: string }) {
  if (traces.length === 0) return null;
  const paths = traces.map(({ outline }) => pathOf(outline, isBox(outline) ? 0 : ROUNDING));
  return (
    <svg
      class={classes("spotlight", name)}
      viewBox={`0 0 ${CANVAS} ${CANVAS}`}
      preserveAspectRatio="none"
      aria-hidden="true"
    >
      <path class="shade" d={pathOf(outlineOf(WHOLE)) + paths.join("")} />
      <path class="halo" d={paths.join("")} />
      {traces.map(({ hue }, at) => (
        <path key={at} class="edge" d={paths[at]} style={{ stroke: hue }} />
      ))}
    </svg>
  );
}

/** Where a hit matched, by the fine outlines if they have come. Two terms may share a region. */
export function matchTraces({ regions }: Hit, fine: Outline[] | undefined): Trace[] {
  return regions.flatMap(({ id, extent, term }, at) =>
    regions.findIndex((region) => region.id === id) === at
      ? [{ outline: fine?.[at] ?? extent.outline, hue: hueOf(term) }]
      : [],
  );
}
