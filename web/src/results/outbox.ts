import { signal } from "@preact/signals";
import { ApiError } from "../api/client";
import { isUnreachable } from "../app/activity";

/** A change that the page already shows, and that the server has yet to store. */
interface Change {
  send: () => Promise<void>;
  takeBack: () => void;
}

export const unsent = signal<Change[]>([]);
/** Why the first of them did not go through. The rest wait behind it. */
export const obstacle = signal<ApiError | undefined>(undefined);

let sending: Promise<void> | undefined;

async function sendAll() {
  obstacle.value = undefined;
  try {
    for (let change; (change = unsent.peek()[0]); unsent.value = unsent.peek().slice(1)) await change.send();
  } catch (error) {
    obstacle.value = ApiError.from(error);
  }
}

/** Sends the changes one at a time and in order. Ends when all are stored, or at an obstacle. */
export async function flush() {
  do await (sending ??= sendAll().finally(() => (sending = undefined)));
  while (unsent.peek().length > 0 && !obstacle.peek());
}

export function post(change: Change) {
  unsent.value = [...unsent.peek(), change];
  void flush();
}

export function discard() {
  for (const change of unsent.peek().toReversed()) change.takeBack();
  unsent.value = [];
  obstacle.value = undefined;
}

isUnreachable.subscribe((isGone) => {
  if (!isGone) void flush();
});

addEventListener("beforeunload", (event) => {
  if (unsent.peek().length > 0) event.preventDefault();
});
