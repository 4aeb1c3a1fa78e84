import type { LucideIcon } from "lucide-preact";
import type { ComponentProps } from "preact";
import { classes } from "./format";

interface Props extends Pick<ComponentProps<"button">, "onClick" | "disabled" | "aria-expanded"> {
  icon: LucideIcon;
  label: string;
  shortcut?: string;
  pressed?: boolean;
  class?: string;
}

export function IconButton({ icon: Icon, label, shortcut, pressed, class: name, ...button }: Props) {
  return (
    <button
      type="button"
      class={classes("icon-button", name)}
      aria-label={label}
      aria-pressed={pressed}
      aria-keyshortcuts={shortcut}
      title={shortcut ? `${label} (${shortcut})` : label}
      {...button}
    >
      <Icon />
    </button>
  );
}
