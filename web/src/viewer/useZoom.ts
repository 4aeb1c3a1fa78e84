import type { RefObject } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import type { Photo } from "../api/types";
import type { Point } from "../photo/geometry";
import { clamp } from "../ui/clamp";

const MAX_SCALE = 10;
/** How far a small photo is enlarged to fit the stage. */
const MAX_FIT = 3;
const FITTED = { scale: 1, x: 0, y: 0 };

export type Zoom = ReturnType<typeof useZoom>;

/** Where a photo lies on the stage. Points are in the window's pixels, offsets from the stage's centre. */
export function useZoom(stage: RefObject<HTMLElement | null>, photo: Photo) {
  const [room, setRoom] = useState(new DOMRect());
  const [view, setView] = useState(FITTED);

  useLayoutEffect(() => {
    const element = stage.current;
    if (!element) return;
    const measure = () => setRoom(element.getBoundingClientRect());
    const observer = new ResizeObserver(measure);
    observer.observe(element);
    measure();
    return () => observer.disconnect();
  }, [stage]);

  const fit = Math.min(room.width / photo.width, room.height / photo.height, MAX_FIT);
  const bounded = ({ scale, x, y }: typeof FITTED) => {
    const slackX = Math.max(0, photo.width * fit * scale - room.width) / 2;
    const slackY = Math.max(0, photo.height * fit * scale - room.height) / 2;
    return { scale, x: clamp(x, -slackX, slackX), y: clamp(y, -slackY, slackY) };
  };

  const { scale, x, y } = bounded(view);
  const [width, height] = [photo.width * fit * scale, photo.height * fit * scale];
  const frame = { left: (room.width - width) / 2 + x, top: (room.height - height) / 2 + y, width, height };
  const centre = { x: room.left + room.width / 2, y: room.top + room.height / 2 };

  return {
    frame,
    isZoomed: scale > 1,
    reset: () => setView(FITTED),
    pan: (dx: number, dy: number) => setView((at) => bounded({ ...at, x: at.x + dx, y: at.y + dy })),
    by: (factor: number, about: Point = centre) =>
      setView((at) => {
        const next = clamp(at.scale * factor, 1, MAX_SCALE);
        const keep = (offset: number, pivot: number) => pivot - ((pivot - offset) * next) / at.scale;
        return bounded({ scale: next, x: keep(at.x, about.x - centre.x), y: keep(at.y, about.y - centre.y) });
      }),
    inPhoto: (point: Point): Point => ({
      x: (point.x - room.left - frame.left) / width,
      y: (point.y - room.top - frame.top) / height,
    }),
  };
}
