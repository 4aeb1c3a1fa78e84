import { useEffect, useState } from "preact/hooks";
import { api, body } from "../api/client";
import { Recent } from "../api/Recent";
import type { Hit, Outline, Region } from "../api/types";

type When = "now" | "idle" | "never";

let background: Promise<unknown> = Promise.resolve();

/** Answers that are asked for once, and then kept for a while. */
class Kept<T> {
  private requests = new Recent<Promise<T>>(400);
  readonly known = new Recent<T>(400);

  load(key: string, ask: () => Promise<T>): Promise<T> {
    return this.requests.obtain(key, async () => {
      try {
        return this.known.set(key, await ask());
      } catch (error) {
        this.requests.delete(key);
        throw error;
      }
    });
  }
}

/** With "idle", photos take turns, so that a screen of hits never keeps the server from a search. */
function useKept<T>(kept: Kept<T>, key: string, ask: (key: string) => Promise<T>, when: When): T | undefined {
  const [, setArrived] = useState<T>();
  useEffect(() => {
    let isWanted = when !== "never";
    // The callers can do without: hits have coarse outlines, and a click asks again.
    const load = () =>
      isWanted ? kept.load(key, () => ask(key)).then(setArrived, () => undefined) : undefined;
    if (when === "idle") background = background.then(load);
    else void load();
    return () => {
      isWanted = false;
    };
  }, [kept, key, ask, when]);
  return kept.known.get(key);
}

const regions = new Kept<Region[]>();
const askRegions = async (id: string) =>
  (await body(api.GET("/api/photos/{id}/regions", { params: { path: { id } } }))).items;

/** A photo's regions, with outlines that follow its edges. */
export const loadRegions = (id: string) => regions.load(id, () => askRegions(id));
export const useRegions = (id: string) => useKept(regions, id, askRegions, "now");

const outlines = new Kept<Outline[]>();
function askOutlines(key: string): Promise<Outline[]> {
  const [id = "", ...groups] = key.split(" ");
  const ask = (regions: string) =>
    body(api.GET("/api/photos/{id}/outline", { params: { path: { id }, query: { regions } } }));
  return Promise.all(groups.map(ask));
}

/** For each term that a hit met, an outline that follows the photo's edges. */
export function useFineOutlines(hit: Hit | undefined, when: When): Outline[] | undefined {
  const key = [hit?.photo.id, ...(hit?.regions ?? []).map(({ extent }) => extent.regions.join())].join(" ");
  return useKept(outlines, key, askOutlines, when);
}
