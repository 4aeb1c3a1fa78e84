import { CircleAlert, Hourglass, ImageOff, type LucideIcon, Shuffle, Type, Unplug } from "lucide-preact";
import type { ComponentChildren } from "preact";
import type { ApiError } from "../api/client";
import { reloadAll } from "../api/useLoad";

interface Props {
  icon: LucideIcon;
  title: string;
  children?: ComponentChildren;
}

/** Stands where content would be. */
export function Notice({ icon: Icon, title, children }: Props) {
  return (
    <div class="notice">
      <span class="notice-icon">
        <Icon />
      </span>
      <h2>{title}</h2>
      {children}
    </div>
  );
}

const FAILURES: Partial<Record<ApiError["code"], Props & { isFinal?: boolean }>> = {
  unreachable: { icon: Unplug, title: "No connection" },
  syntax: { icon: Type, title: "This query cannot be read", isFinal: true },
  no_text: { icon: Type, title: "This library searches by example", isFinal: true },
  not_found: { icon: ImageOff, title: "Not found", isFinal: true },
  retired: { icon: Shuffle, title: "The library has been rearranged", isFinal: true },
  offline: { icon: Unplug, title: "This photo is offline" },
  empty_library: { icon: Hourglass, title: "No photos to search yet" },
  not_ready: { icon: Hourglass, title: "The model is not ready yet" },
};

export function Failure({ error, retry = reloadAll }: { error: ApiError; retry?: () => void }) {
  const { icon, title, isFinal } = FAILURES[error.code] ?? { icon: CircleAlert, title: "That did not work" };
  return (
    <Notice icon={icon} title={title}>
      <p role="alert">{error.message}</p>
      {isFinal ? (
        <a class="button" href={error.code === "retired" ? "/explore" : "/"}>
          {error.code === "retired" ? "Explore it anew" : "Go to the library"}
        </a>
      ) : (
        <button class="button" onClick={retry}>
          Try again
        </button>
      )}
    </Notice>
  );
}

/** Stands for content that has not come, or will not. */
export function Pending({ error, retry }: { error?: ApiError; retry?: () => void }) {
  return error ? (
    <Failure error={error} retry={retry} />
  ) : (
    <div class="loading" role="progressbar" aria-label="Loading" />
  );
}
