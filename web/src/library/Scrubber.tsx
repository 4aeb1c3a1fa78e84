import { ChevronsUpDown } from "lucide-preact";
import type { TargetedPointerEvent } from "preact";
import { useMemo, useRef, useState } from "preact/hooks";
import { heightOf, type Placed } from "../grid/rows";
import { clamp } from "../ui/clamp";
import { classes, monthName, percent } from "../ui/format";
import { useWindowEvent } from "../ui/useWindowEvent";
import type { LibraryRow } from "./layout";

/** The least share of the rail between two labels, and between two dots. */
const SPACING = { year: 0.035, month: 0.012 };

interface Stop {
  month: string;
  /** A share of the scrolling range. */
  at: number;
}

function marksOf(stops: Stop[]) {
  const last = { year: -1, mark: -1, label: "" };
  return stops.flatMap(({ month, at }) => {
    const year = month.slice(0, 4);
    const isYear = year !== last.label && at - last.year >= SPACING.year;
    if (at > 1 || at - last.mark < SPACING.month || (!isYear && at - last.year < SPACING.year)) return [];
    Object.assign(last, { mark: at }, isYear && { year: at, label: year });
    return [{ at, label: isYear ? year : "" }];
  });
}

/** A rail of dates that stands for the whole library. */
export function Scrubber({ rows }: { rows: Placed<LibraryRow>[] }) {
  const [scrolled, setScrolled] = useState(scrollY);
  const [pointed, setPointed] = useState<number>();
  const [isMoving, setMoving] = useState(false);
  const rest = useRef(0);
  useWindowEvent("scroll", () => {
    setScrolled(scrollY);
    setMoving(true);
    clearTimeout(rest.current);
    rest.current = window.setTimeout(() => setMoving(false), 1500);
  });

  const range = heightOf(rows) - innerHeight / 2;
  const stops = useMemo(
    () =>
      rows
        .filter((row, at) => row.month !== rows[at - 1]?.month)
        .map(({ month, top }) => ({ month, at: top / range })),
    [rows, range],
  );
  const marks = useMemo(() => marksOf(stops), [stops]);
  if (range < innerHeight * 2) return null;

  const position = clamp(scrolled / range, 0, 1);
  const indexAt = (share: number) =>
    Math.max(
      0,
      stops.findLastIndex(({ at }) => at <= share + 1 / range),
    );
  const nameAt = (share: number) => monthName(stops[indexAt(share)]?.month ?? "");

  const point = (event: TargetedPointerEvent<HTMLElement>) => {
    const rail = event.currentTarget;
    const { top, height } = rail.getBoundingClientRect();
    const share = clamp((event.clientY - top) / height, 0, 1);
    if (event.type === "pointerdown") rail.setPointerCapture(event.pointerId);
    if (rail.hasPointerCapture(event.pointerId)) scrollTo(0, share * range);
    setPointed(share);
  };
  const step = (event: KeyboardEvent) => {
    const by = { ArrowDown: 1, ArrowRight: 1, ArrowUp: -1, ArrowLeft: -1 }[event.key];
    if (!by) return;
    event.preventDefault();
    const stop = stops[indexAt(position) + by];
    if (stop) scrollTo(0, stop.at * range);
  };

  return (
    <div
      class={classes("scrubber", (isMoving || pointed !== undefined) && "active")}
      role="slider"
      tabIndex={0}
      aria-label="Date"
      aria-orientation="vertical"
      aria-valuemin={0}
      aria-valuemax={stops.length - 1}
      aria-valuenow={indexAt(position)}
      aria-valuetext={nameAt(position)}
      onPointerDown={point}
      onPointerMove={point}
      onPointerLeave={() => setPointed(undefined)}
      onKeyDown={step}
    >
      {marks.map(({ at, label }) => (
        <span key={at} class={label ? "year" : "dot"} style={{ top: percent(at) }}>
          {label}
        </span>
      ))}
      <span class="thumb" style={{ top: percent(position) }}>
        <ChevronsUpDown />
      </span>
      <span class="date" style={{ top: percent(pointed ?? position) }}>
        {nameAt(pointed ?? position)}
      </span>
    </div>
  );
}
