import { useEffect, useState } from "preact/hooks";
import { api, body } from "../api/client";
import { Recent } from "../api/Recent";
import type { Region } from "../api/types";

const requests = new Recent<Promise<Region[]>>(400);
const known = new Recent<Region[]>(400);
let background: Promise<unknown> = Promise.resolve();

/** A photo's regions, with outlines that follow its edges. */
export function loadRegions(id: string): Promise<Region[]> {
  return requests.obtain(id, async () => {
    try {
      const { items } = await body(api.GET("/api/photos/{id}/regions", { params: { path: { id } } }));
      return known.set(id, items);
    } catch (error) {
      requests.delete(id);
      throw error;
    }
  });
}

/** With "idle", photos take turns, so that a screen of hits never keeps the server from a search. */
export function useRegions(id: string, when: "now" | "idle" | "never"): Region[] | undefined {
  const [, setArrived] = useState<Region[]>();
  useEffect(() => {
    let isWanted = when !== "never";
    // The callers can do without: hits have coarse outlines, and a click asks again.
    const load = () => (isWanted ? loadRegions(id).then(setArrived, () => undefined) : undefined);
    if (when === "idle") background = background.then(load);
    else void load();
    return () => {
      isWanted = false;
    };
  }, [id, when]);
  return known.get(id);
}
