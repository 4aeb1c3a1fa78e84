import type { Box, Outline, Photo } from "../api/types";
import { clamp } from "../ui/clamp";

/** Fractions of the upright photo. */
export interface Point {
  x: number;
  y: number;
}

export const WHOLE: Box = [0, 0, 1, 1];

/** The side of the square in which outlines are drawn. */
export const CANVAS = 1000;

export const distance = (a: Point, b: Point) => Math.hypot(a.x - b.x, a.y - b.y);

export const aspectOf = ({ width, height }: Photo) => width / height || 1;

export function edges([left = 0, top = 0, right = 1, bottom = 1]: Box) {
  return { left, top, right, bottom, width: right - left, height: bottom - top };
}

export function boxBetween(a: Point, b: Point): Box {
  const unit = (value: number) => clamp(value, 0, 1);
  return [
    unit(Math.min(a.x, b.x)),
    unit(Math.min(a.y, b.y)),
    unit(Math.max(a.x, b.x)),
    unit(Math.max(a.y, b.y)),
  ];
}

export function outlineOf(box: Box): Outline {
  const { left, top, right, bottom } = edges(box);
  return [[left, top, right, top, right, bottom, left, bottom]];
}

function ringPath(ring: number[], radius: number): string {
  const corner = (at: number): Point => {
    const index = (2 * at + ring.length) % ring.length;
    return { x: (ring[index] ?? 0) * CANVAS, y: (ring[index + 1] ?? 0) * CANVAS };
  };
  const towards = (from: Point, to: Point) => {
    const share = Math.min(0.5, radius / (distance(from, to) || 1));
    return `${(from.x + (to.x - from.x) * share).toFixed(1)} ${(from.y + (to.y - from.y) * share).toFixed(1)}`;
  };
  const bends = Array.from({ length: ring.length / 2 }, (_, at) => {
    const tip = corner(at);
    return `${towards(tip, corner(at - 1))}Q${towards(tip, tip)} ${towards(tip, corner(at + 1))}`;
  });
  return `M${bends.join("L")}Z`;
}

/** An SVG path, with its corners rounded by up to `radius`. */
export const pathOf = (outline: Outline, radius = 0) =>
  outline.map((ring) => ringPath(ring, radius)).join("");

const probe = document.createElement("canvas").getContext("2d");

export function contains(outline: Outline, { x, y }: Point): boolean {
  return probe?.isPointInPath(new Path2D(pathOf(outline)), x * CANVAS, y * CANVAS, "evenodd") ?? false;
}

/** The square of a photo that shows a box best, with a little of its surroundings. */
export function squareAround(photo: Photo, box: Box) {
  const { left, top, width, height } = edges(box);
  const short = Math.min(photo.width, photo.height);
  const side = clamp(1.3 * Math.max(width * photo.width, height * photo.height), short / 3.5, short);
  const [across, down] = [side / photo.width, side / photo.height];
  return {
    left: clamp(left + (width - across) / 2, 0, 1 - across),
    top: clamp(top + (height - down) / 2, 0, 1 - down),
    width: across,
    height: down,
    zoom: short / side,
  };
}
