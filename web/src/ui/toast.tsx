import { signal } from "@preact/signals";
import { CircleAlert, X } from "lucide-preact";
import { ApiError } from "../api/client";
import { IconButton } from "./IconButton";

interface Options {
  link?: { label: string; to: string };
  isError?: boolean;
  stays?: boolean;
}

const shown = signal<({ text: string } & Options) | null>(null);
let timer = 0;

export function toast(text: string | null, options: Options = {}) {
  clearTimeout(timer);
  shown.value = text === null ? null : { text, ...options };
  if (!options.stays) timer = window.setTimeout(() => (shown.value = null), options.isError ? 10_000 : 6000);
}

/** Runs an action of the user's, and says so if it fails. */
export function attempt(action: () => Promise<unknown>) {
  action().catch((error: unknown) => toast(ApiError.from(error).message, { isError: true }));
}

export function Toast() {
  if (!shown.value) return null;
  const { text, link, isError } = shown.value;
  return (
    <div class="message" role={isError ? "alert" : "status"}>
      {isError && <CircleAlert />}
      <span>{text}</span>
      {link && (
        <a href={link.to} onClick={() => toast(null)}>
          {link.label}
        </a>
      )}
      <IconButton icon={X} label="Dismiss" onClick={() => toast(null)} />
    </div>
  );
}
