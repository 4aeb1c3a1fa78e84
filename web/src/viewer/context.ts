import { signal } from "@preact/signals";
import type { Hit, Photo } from "../api/types";
import type { Session } from "../results/Session";

/** The photos of the grid under the viewer, in order. */
export const neighbourhood = signal<() => Photo[]>(() => []);

/** Set while that grid shows hits. With a session they can be judged. */
export const hitsBelow = signal<{ hits: Hit[]; session?: Session } | undefined>(undefined);
