import { signal } from "@preact/signals";
import { useEffect, useRef, useState } from "preact/hooks";
import { ApiError } from "./client";
import { Recent } from "./Recent";

const answers = new Recent<unknown>(200);
const generation = signal(0);

/** Asks again for all that is on screen. Old answers stay up until the new ones come. */
export function reloadAll() {
  generation.value++;
}

/** Hands over an answer that is already known. */
export function prime(key: string, answer: unknown) {
  answers.set(key, answer);
}

export interface Loaded<T> {
  data?: T;
  error?: ApiError;
}

/** The last answer under `key` at once, so that Back finds a page as it was, and then a fresh one. */
export function useLoad<T>(key: string, load: () => Promise<T>): Loaded<T> {
  const [outcome, setOutcome] = useState<{ key: string; error?: ApiError }>();
  const latest = useRef(load);
  latest.current = load;
  const wanted = generation.value;

  useEffect(() => {
    let current = true;
    latest.current().then(
      (answer) => {
        if (!current) return;
        answers.set(key, answer);
        setOutcome({ key });
      },
      (error: unknown) => {
        if (current) setOutcome({ key, error: ApiError.from(error) });
      },
    );
    return () => {
      current = false;
    };
  }, [key, wanted]);

  return { data: answers.get(key) as T | undefined, error: outcome?.key === key ? outcome.error : undefined };
}
