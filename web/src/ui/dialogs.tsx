import { signal } from "@preact/signals";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { ApiError } from "../api/client";
import { classes } from "./format";

interface Question {
  title: string;
  text: string;
  /** The label of the button that goes ahead. */
  action: string;
  /** With this, the dialog asks for a keyword, starting from the one given. Without, it confirms a removal. */
  word?: string;
  /** The dialog stays open, with the reason, if this fails. */
  run: (word: string) => Promise<unknown>;
}

const asked = signal<Question | null>(null);

export function ask(question: Question) {
  asked.value = question;
}

function Dialog({ title, text, action, word, run }: Question) {
  const dialog = useRef<HTMLDialogElement>(null);
  const field = useRef<HTMLInputElement>(null);
  const [error, setError] = useState<string>();
  const [isRunning, setRunning] = useState(false);
  const close = () => dialog.current?.close();

  useLayoutEffect(() => {
    dialog.current?.showModal();
    field.current?.select();
  }, []);

  const submit = (event: Event) => {
    event.preventDefault();
    setRunning(true);
    run(field.current?.value.trim() ?? "").then(close, (cause: unknown) => {
      setError(ApiError.from(cause).message);
      setRunning(false);
    });
  };

  return (
    <dialog ref={dialog} aria-labelledby="dialog-title" onClose={() => (asked.value = null)}>
      <form onSubmit={submit}>
        <h2 id="dialog-title">{title}</h2>
        <p>{text}</p>
        {word !== undefined && (
          <input ref={field} aria-label="Keyword" defaultValue={word} required autocomplete="off" />
        )}
        {error && (
          <p class="danger" role="alert">
            {error}
          </p>
        )}
        <footer>
          <button type="button" class="button" onClick={close}>
            Cancel
          </button>
          <button
            class={classes("button", word === undefined ? "destructive" : "primary")}
            disabled={isRunning}
          >
            {action}
          </button>
        </footer>
      </form>
    </dialog>
  );
}

export function Dialogs() {
  return asked.value && <Dialog {...asked.value} />;
}
