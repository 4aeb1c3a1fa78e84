import type { Activity } from "../api/types";
import { describeProgress, isBusy, STATE_TITLES } from "../app/activity";

const EXPLANATIONS: Partial<Record<Activity["state"], string>> = {
  idle: "Every photo that could be read is searchable.",
  downloading: "This happens once. Your photos never leave this computer.",
  indexing: "Each photo can be searched as soon as it is in.",
  arranging: "Searching works meanwhile.",
};

export function Progress({ activity }: { activity: Activity }) {
  const { state, done, total, message } = activity;
  return (
    <div class="progress">
      <div>
        <h2>{STATE_TITLES[state]}</h2>
        {isBusy(activity) && <span>{describeProgress(activity)}</span>}
      </div>
      {isBusy(activity) && (
        <progress
          key={total > 0}
          aria-label={STATE_TITLES[state]}
          {...(total > 0 && { value: done, max: total })}
        />
      )}
      <p class={state === "failed" ? "danger" : undefined}>{message ?? EXPLANATIONS[state]}</p>
    </div>
  );
}
