import { Ellipsis, type LucideIcon } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { Menu } from "../ui/Menu";

export interface Action {
  icon: LucideIcon;
  label: string;
  run: () => void;
}

interface Props {
  to: string;
  title: string;
  note: string;
  actions: Action[];
  /** The picture. */
  children: ComponentChildren;
}

export function Card({ to, title, note, actions, children }: Props) {
  return (
    <li class="card">
      <a href={to}>
        <span class="cover">{children}</span>
        <strong title={title}>{title}</strong>
        <small>{note}</small>
      </a>

      <Menu label={`Actions for ${title}`} class="icon-button" face={<Ellipsis />}>
        {actions.map(({ icon: Icon, label, run }) => (
          <button key={label} onClick={run}>
            <Icon /> {label}
          </button>
        ))}
      </Menu>
    </li>
  );
}
