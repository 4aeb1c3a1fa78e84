import type { ComponentChildren } from "preact";
import { useRef } from "preact/hooks";
import { useWindowEvent } from "./useWindowEvent";

interface Props {
  label: string;
  face: ComponentChildren;
  class: string;
  children: ComponentChildren;
}

/** A button that discloses a list of links and buttons. */
export function Menu({ label, face, class: name, children }: Props) {
  const menu = useRef<HTMLDetailsElement>(null);
  const close = () => menu.current?.removeAttribute("open");
  useWindowEvent("click", ({ target }) => {
    if ((target as Element).closest("summary")?.parentElement !== menu.current) close();
  });
  return (
    <details ref={menu} class="menu" onKeyDown={({ key }) => key === "Escape" && close()}>
      <summary class={name} aria-label={label} title={label}>
        {face}
      </summary>
      <div class="popup">{children}</div>
    </details>
  );
}
