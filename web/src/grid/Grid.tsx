import "./grid.css";
import type { ComponentChild } from "preact";
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { viewedId } from "../app/route";
import { px } from "../ui/format";
import { useWindowEvent } from "../ui/useWindowEvent";
import { neighbourhood } from "../viewer/context";
import type { Metrics } from "./metrics";
import { heightOf, holds, type Item, itemsOf, type Placed, type Row, rowsWithin } from "./rows";
import { useGridFocus } from "./useGridFocus";

interface Props<T, R> {
  label: string;
  rows: Placed<R>[];
  metrics: Metrics;
  /** `isIdle` says that the photo is in view, and that all thumbnails in view have come. */
  tile: (item: T, isIdle: boolean) => ComponentChild;
  /** Told which rows are in view, and which are within a few screens. */
  onView: (visible: Placed<R>[], near: Placed<R>[]) => void;
}

/** How far the rows in view have moved from one layout to the next. */
function drift(visible: Placed<Row<Item>>[], rows: Placed<Row<Item>>[]): number {
  const byPhotosFirst = [...visible].sort((a, b) => Math.sign(b.cells.length) - Math.sign(a.cells.length));
  for (const before of byPhotosFirst) {
    const after = rows.find((row) => row.key === before.key || holds(row, before.key));
    if (after) return after.top - before.top;
  }
  return 0;
}

/** Draws only the rows near the window, and holds those in view still when rows above them change. */
export function Grid<T extends Item, R extends Row<T>>({ label, rows, metrics, tile, onView }: Props<T, R>) {
  const grid = useRef<HTMLDivElement>(null);
  const seen = useRef({ rows, top: 0, visible: [] as Placed<R>[] });
  const [span, setSpan] = useState<{ top: number; bottom: number }>();
  // Rows out of view wait for the thumbnails in view, which would otherwise queue behind theirs.
  const [isIdle, setIdle] = useState(false);

  const checkIdle = () => {
    const images = [...(grid.current?.querySelectorAll("img") ?? [])];
    if (isIdle || images.length === 0 || !images.every((image) => image.complete)) return;
    // After the frame that paints them.
    requestAnimationFrame(() => setTimeout(() => setIdle(true)));
  };

  const look = () => {
    if (!grid.current) return;
    const top = -grid.current.getBoundingClientRect().top;
    const bottom = top + innerHeight;
    const visible = rowsWithin(rows, top, bottom);
    const before = seen.current;
    seen.current = { rows, top, visible };
    const isSame = before.visible[0] === visible[0] && before.visible.at(-1) === visible.at(-1);
    if (isSame && visible.length > 0) return;
    if (before.rows === rows && Math.abs(top - before.top) > innerHeight) setIdle(false);
    setSpan({ top, bottom });
    onView(visible, rowsWithin(rows, top - 2 * innerHeight, bottom + 2 * innerHeight));
  };
  useWindowEvent("scroll", look);
  useWindowEvent("resize", look);

  const moved = useMemo(() => (seen.current.top > 0 ? drift(seen.current.visible, rows) : 0), [rows]);
  const scrollBefore = seen.current.rows === rows ? 0 : scrollY;
  useLayoutEffect(() => {
    if (seen.current.rows !== rows) {
      if (moved !== 0) scrollTo(0, scrollBefore + moved);
      look();
    } else if (!span) {
      // The page's own effect restores its scroll position first.
      queueMicrotask(look);
    }
  });
  useEffect(checkIdle, [span, isIdle]);

  useGridFocus(grid, rows, () => seen.current.visible);
  useLayoutEffect(() => {
    neighbourhood.value = () => itemsOf(rows).map(({ photo }) => photo);
    return () => (neighbourhood.value = () => []);
  }, [rows]);

  const shift = seen.current.rows === rows ? 0 : moved;
  const within = (margin: number) =>
    span ? rowsWithin(rows, span.top + shift - margin, span.bottom + shift + margin) : [];
  const visible = new Set(within(0));
  const isAtRest = isIdle && !viewedId.value;
  const drawn = new Map<string, ComponentChild>();
  for (const row of within(isIdle ? innerHeight : 0)) {
    const frame = { top: px(row.top), height: px(row.height) };
    if (row.band) {
      drawn.set(
        row.key,
        <div key={row.key} class="band" style={frame}>
          {row.band}
        </div>,
      );
    }
    for (const { item, left, width } of row.cells) {
      const { id } = item.photo;
      drawn.set(
        id,
        <div key={id} class="cell" data-cell={id} style={{ ...frame, left: px(left), width: px(width) }}>
          {tile(item, isAtRest && visible.has(row))}
        </div>,
      );
    }
  }

  return (
    <section
      ref={grid}
      class="grid"
      aria-label={label}
      style={{ height: px(heightOf(rows)), width: px(metrics.width), marginLeft: px(metrics.margin) }}
      onLoadCapture={checkIdle}
      onErrorCapture={checkIdle}
    >
      {[...drawn.values()]}
    </section>
  );
}
