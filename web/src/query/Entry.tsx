import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { ApiError } from "../api/client";
import { useKeywords } from "../explore/keywords";
import { complete, Completions } from "./Completions";
import { Help } from "./Help";
import { parse, searchChips } from "./useChips";

interface Fault {
  message: string;
  text: string;
  /** The characters of the text before the fault. */
  place?: number;
}

interface Props {
  label: string;
  placeholder?: string;
  initial?: string;
  /** Why the initial text could not be read. */
  error?: ApiError;
  /** The query text around what is typed here. */
  around: (typed: string) => [before: string, after: string];
  /** Called on Backspace in the empty field. */
  onBackOut?: () => void;
  /** Makes this the editor of one chip, which takes the focus and ends when it loses it. */
  onDone?: () => void;
}

/** The server counts code points. */
const characters = (text: string) => Array.from(text);

function faultIn(text: string, { message, place }: ApiError, before = ""): Fault {
  return {
    message,
    text,
    place: place === undefined ? undefined : Math.max(0, place - characters(before).length),
  };
}

function FaultView({ message, text, place }: Fault) {
  const all = characters(text);
  return (
    <div class="fault" role="alert">
      {place !== undefined && (
        <code>
          {all.slice(Math.max(0, place - 40), place).join("")}
          <mark>{all[place] ?? " "}</mark>
          {all.slice(place + 1, place + 40).join("")}
        </code>
      )}
      {message}
    </div>
  );
}

/** The field in which query text is typed. The text stays until the server has accepted it. */
export function Entry({ label, placeholder, initial = "", error, around, onBackOut, onDone }: Props) {
  const field = useRef<HTMLInputElement>(null);
  const [typed, setTyped] = useState(initial);
  const [fault, setFault] = useState(error && faultIn(initial, error));
  const [isOpen, setOpen] = useState(false);
  const [active, setActive] = useState(-1);
  const keywords = useKeywords().data ?? [];
  const completions = isOpen && !fault ? complete(typed, keywords) : [];

  const isEditor = onDone !== undefined;
  useLayoutEffect(() => {
    if (isEditor) field.current?.focus();
  }, [isEditor]);

  const type = (text: string) => {
    setTyped(text);
    setFault(undefined);
    setActive(-1);
    setOpen(text !== "");
  };

  const submit = async (text: string) => {
    if (!text.trim()) return;
    const [before, after] = around(text);
    try {
      searchChips(await parse(before + text + after));
      type("");
      onDone?.();
      // The keys now belong to the hits, and a phone's keyboard would hide them.
      field.current?.blur();
    } catch (cause) {
      const found = faultIn(text, ApiError.from(cause), before);
      const caret = characters(text).slice(0, found.place).join("").length;
      setFault(found);
      field.current?.setSelectionRange(caret, caret);
    }
  };

  const onKeyDown = (event: KeyboardEvent) => {
    const options = completions.length + 1;
    const step = (by: number) => setActive(((active + 1 + by + options) % options) - 1);
    const actions: Record<string, (() => unknown) | false | undefined> = {
      Enter: () => submit(completions[active]?.text ?? field.current?.value ?? ""),
      ArrowDown: () => (isOpen ? step(1) : setOpen(true)),
      ArrowUp: () => step(-1),
      Escape: () => {
        setFault(undefined);
        field.current?.blur();
      },
      Backspace: typed === "" && !event.repeat && onBackOut,
    };
    const action = !event.isComposing && actions[event.key];
    if (!action) return;
    event.preventDefault();
    action();
  };

  return (
    <>
      <input
        ref={field}
        class={isEditor ? "entry editor" : "entry"}
        role="combobox"
        aria-label={label}
        aria-autocomplete="list"
        aria-controls="completions"
        aria-expanded={completions.length > 0}
        aria-activedescendant={active < 0 ? undefined : `completion-${active}`}
        aria-invalid={fault !== undefined}
        placeholder={placeholder}
        autocomplete="off"
        autocapitalize="off"
        spellcheck={false}
        enterkeyhint="search"
        value={typed}
        onInput={({ currentTarget }) => type(currentTarget.value)}
        onKeyDown={onKeyDown}
        onFocus={() => setOpen(true)}
        onBlur={() => {
          setOpen(false);
          onDone?.();
        }}
      />
      {(fault ?? (completions.length > 0 || (isOpen && !typed))) && (
        <div class="popup suggestions" onMouseDown={(event) => event.preventDefault()}>
          {fault && <FaultView {...fault} />}
          {completions.length > 0 && (
            <Completions completions={completions} active={active} onPick={(text) => void submit(text)} />
          )}
          {!typed && <Help />}
        </div>
      )}
    </>
  );
}
