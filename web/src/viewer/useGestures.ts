import type { TargetedPointerEvent } from "preact";
import { useRef } from "preact/hooks";
import { distance, type Point } from "../photo/geometry";
import type { Zoom } from "./useZoom";

/** Pixels that a pointer may stray in a click, and that a swipe must cover. */
const SLOP = 6;
const SWIPE = 60;
const LONG_PRESS_MS = 400;

interface Handlers {
  zoom: Zoom;
  /** Whether every drag draws a box. */
  isBoxTool: boolean;
  onHover: (at?: Point) => void;
  onClick: (at: Point, event: PointerEvent) => void;
  /** The event comes with the last call. */
  onBox: (from: Point, to: Point, end?: PointerEvent) => void;
  /** The photo follows a swiping finger. */
  onSlide: (dx: number) => void;
  onSwipe: (direction: "left" | "right" | "down") => void;
  onCancel: () => void;
}

interface Gesture {
  kind: "undecided" | "box" | "pan" | "swipe";
  start: Point;
  startTime: number;
}

const pointOf = (event: MouseEvent): Point => ({ x: event.clientX, y: event.clientY });

/** Tells clicks, boxes, pans, pinches and swipes apart. Points that it reports are in the photo. */
export function useGestures({
  zoom,
  isBoxTool,
  onHover,
  onClick,
  onBox,
  onSlide,
  onSwipe,
  onCancel,
}: Handlers) {
  const pointers = useRef(new Map<number, Point>()).current;
  const gesture = useRef<Gesture | undefined>(undefined);

  const kindOfDrag = (event: PointerEvent, { startTime }: Gesture): Gesture["kind"] => {
    const isTouch = event.pointerType === "touch";
    if (isBoxTool || event.shiftKey || (isTouch && event.timeStamp - startTime > LONG_PRESS_MS)) return "box";
    return zoom.isZoomed ? "pan" : isTouch ? "swipe" : "box";
  };

  return {
    onPointerDown(event: TargetedPointerEvent<HTMLElement>) {
      if (event.button !== 0) return;
      event.currentTarget.setPointerCapture(event.pointerId);
      pointers.set(event.pointerId, pointOf(event));
      const isPinch = pointers.size > 1;
      if (isPinch) onCancel();
      gesture.current = {
        kind: isPinch ? "pan" : "undecided",
        start: pointOf(event),
        startTime: event.timeStamp,
      };
    },

    onPointerMove(event: PointerEvent) {
      const [now, before, current] = [pointOf(event), pointers.get(event.pointerId), gesture.current];
      if (!before || !current) {
        if (event.pointerType !== "touch") onHover(zoom.inPhoto(now));
        return;
      }
      const other = [...pointers.values()].find((point) => point !== before);
      pointers.set(event.pointerId, now);
      if (current.kind === "undecided" && distance(now, current.start) > SLOP) {
        current.kind = kindOfDrag(event, current);
        onHover();
      }
      // Scaling about the finger at rest keeps both fingers on their spots.
      if (other) zoom.by(distance(now, other) / Math.max(1, distance(before, other)), other);
      else if (current.kind === "pan") zoom.pan(now.x - before.x, now.y - before.y);
      else if (current.kind === "swipe") onSlide(now.x - current.start.x);
      else if (current.kind === "box") onBox(zoom.inPhoto(current.start), zoom.inPhoto(now));
    },

    onPointerUp(event: PointerEvent) {
      if (!pointers.delete(event.pointerId) || !gesture.current) return;
      const [now, { kind, start }] = [pointOf(event), gesture.current];
      const [dx, dy] = [now.x - start.x, now.y - start.y];
      if (kind === "undecided") onClick(zoom.inPhoto(now), event);
      if (kind === "box") onBox(zoom.inPhoto(start), zoom.inPhoto(now), event);
      if (kind !== "swipe") return;
      onSlide(0);
      if (Math.abs(dx) > Math.max(SWIPE, Math.abs(dy))) onSwipe(dx < 0 ? "left" : "right");
      else if (dy > 2 * SWIPE) onSwipe("down");
    },

    onPointerCancel(event: PointerEvent) {
      pointers.delete(event.pointerId);
      onCancel();
    },

    onPointerLeave: () => onHover(),

    onContextMenu(event: Event) {
      if (pointers.size > 0) event.preventDefault();
    },

    onWheel(event: WheelEvent) {
      event.preventDefault();
      // A pinch on a trackpad arrives as small steps with Ctrl.
      zoom.by(Math.exp(-event.deltaY * (event.ctrlKey ? 0.01 : 0.002)), pointOf(event));
    },
  };
}
