import { useRef, useState } from "preact/hooks";
import type { Box, Outline, Photo, Region } from "../api/types";
import { boxBetween, contains, edges, outlineOf, type Point } from "../photo/geometry";
import { loadRegions, useRegions } from "../photo/regions";
import { addToQuery, likeTerm, searchFor } from "../query/terms";
import { clamp } from "../ui/clamp";
import { attempt } from "../ui/toast";
import { useWindowEvent } from "../ui/useWindowEvent";

type Part = { region: Region; box?: undefined } | { box: Box; region?: undefined };
export type Pointing = ReturnType<typeof usePointing>;

/** The least side of a box, as a fraction of the photo. */
const MIN_SIDE = 0.01;

const outlineOfPart = (part: Part): Outline => (part.region ? part.region.outline : outlineOf(part.box));

const regionAt = (regions: Region[] | undefined, point: Point) =>
  regions?.filter(({ outline }) => contains(outline, point)).sort((a, b) => a.area - b.area)[0];

/**
 * What the user points at. A mouse searches at once, and with Shift collects parts until Shift is let go.
 * Fingers and keys cannot hover, so they first select a part and then confirm it.
 */
export function usePointing(photo: Photo) {
  const regions = useRegions(photo.id);
  const [pointer, hover] = useState<Point>();
  const [drawn, setDrawn] = useState<Box>();
  const [selected, select] = useState<Part>();
  const [collected, setCollected] = useState<Part[]>([]);
  const shift = useRef({ isHeld: false, parts: [] as Part[] });

  const termOf = (part?: Part) => likeTerm(photo.id, part?.region?.id ?? part?.box);
  const search = (part?: Part) => searchFor(termOf(part));
  const add = (part?: Part) => addToQuery(termOf(part));

  const finishCollecting = () => {
    const { parts } = shift.current;
    shift.current = { isHeld: false, parts: [] };
    if (parts.length > 0) addToQuery([...new Set(parts.map(termOf))].join(" AND "));
  };
  useWindowEvent("keydown", ({ shiftKey }) => (shift.current.isHeld = shiftKey));
  useWindowEvent("keyup", ({ key }) => key === "Shift" && finishCollecting());

  const choose = (part: Part, event: PointerEvent) => {
    if (event.pointerType === "touch")
      select(part.region && part.region === selected?.region ? undefined : part);
    else if (!event.shiftKey) search(part);
    else {
      setCollected((shift.current.parts = [...shift.current.parts, part]));
      if (!shift.current.isHeld) finishCollecting();
    }
  };

  const hovered = pointer && regionAt(regions, pointer);
  const active: Part | undefined = drawn ? { box: drawn } : (selected ?? (hovered && { region: hovered }));
  const outlines = new Set([...collected, ...(active ? [active] : [])].map(outlineOfPart));

  return {
    regions,
    lit: [...outlines].map((outline) => ({ outline })),
    selected,
    collected,
    hover,
    select,
    search,
    add,
    stopDrawing: () => setDrawn(undefined),

    click: (at: Point, event: PointerEvent) =>
      attempt(async () => {
        const region = regionAt(regions ?? (await loadRegions(photo.id)), at);
        if (region) choose({ region }, event);
        else select(undefined);
      }),

    drag: (from: Point, to: Point, end?: PointerEvent) => {
      const box = boxBetween(from, to);
      const { width, height } = edges(box);
      setDrawn(end ? undefined : box);
      if (end && Math.min(width, height) >= MIN_SIDE) choose({ box }, end);
    },

    stepRegion: (by: number) => {
      if (!regions) return;
      const at = regions.findIndex((region) => region === selected?.region);
      const region = regions.at(at < 0 ? Math.min(0, by) : (at + by) % regions.length);
      if (region) select({ region });
    },

    nudgeBox: (box: Box, dx: number, dy: number, resizes: boolean) => {
      const { left, top, right, bottom, width, height } = edges(box);
      const from = resizes
        ? { x: left, y: top }
        : { x: clamp(left + dx, 0, 1 - width), y: clamp(top + dy, 0, 1 - height) };
      const to = resizes
        ? { x: Math.max(right + dx, left + 2 * MIN_SIDE), y: Math.max(bottom + dy, top + 2 * MIN_SIDE) }
        : { x: from.x + width, y: from.y + height };
      select({ box: boxBetween(from, to) });
    },
  };
}
