import { computed, signal } from "@preact/signals";
import { api, body } from "../api/client";
import type { Activity } from "../api/types";
import { reloadAll } from "../api/useLoad";
import { bytes, count, duration } from "../ui/format";

export const activity = signal<Activity | undefined>(undefined);
export const isUnreachable = signal(false);
export const revision = computed(() => activity.value?.revision);
export const activityState = computed(() => activity.value?.state);
export const readsText = computed(() => activity.value?.reads_text ?? true);

export const isBusy = ({ state }: Activity) => state !== "idle" && state !== "failed";

export const STATE_TITLES: Record<Activity["state"], string> = {
  idle: "Up to date",
  scanning: "Looking for photos",
  downloading: "Downloading the model",
  preparing: "Preparing the model",
  indexing: "Indexing photos",
  arranging: "Arranging the library",
  failed: "Indexing stopped",
};

/** Such as "120 of 1,600 · about 2 min left". */
export function describeProgress({ state, done, total, seconds_left }: Activity): string {
  const amount = state === "downloading" ? bytes : count;
  const progress = total > 0 ? `${amount(done)} of ${amount(total)}` : done > 0 ? amount(done) : "";
  return seconds_left ? `${progress} · about ${duration(seconds_left)} left` : progress;
}

export async function pollActivity() {
  const before = activity.peek();
  const now = await body(api.GET("/api/activity")).catch(() => undefined);
  const hasSettled = before && now && !isBusy(now) && (isBusy(before) || before.revision !== now.revision);
  if (hasSettled || (now && isUnreachable.peek())) reloadAll();
  isUnreachable.value = !now;
  if (now) activity.value = now;
}

export async function watchActivity() {
  for (;;) {
    if (!document.hidden || !activity.peek()) await pollActivity();
    const now = activity.peek();
    await new Promise((resolve) => setTimeout(resolve, now && isBusy(now) ? 700 : 2000));
  }
}
