import { useWindowEvent } from "./useWindowEvent";

/** Handlers by `KeyboardEvent.key`, with letters in lower case and "Mod+" for Ctrl or Command. */
export type Keys = Record<string, ((event: KeyboardEvent) => unknown) | undefined>;

/** Shortcuts, which give way to fields, dialogs and any element that has taken the key itself. */
export function useKeys(keys: Keys, isEnabled = true) {
  useWindowEvent("keydown", (event) => {
    const target = event.target as Element;
    if (!isEnabled || event.defaultPrevented || event.altKey) return;
    if (target.closest("input:not([type=checkbox]), select, dialog")) return;
    if (event.key === "Enter" && target.closest("a, button")) return;
    const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    const handle = keys[event.ctrlKey || event.metaKey ? `Mod+${key}` : key];
    if (!handle) return;
    event.preventDefault();
    handle(event);
  });
}
