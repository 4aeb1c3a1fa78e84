import { Activity, Compass, Images, Moon, Sun, SunMoon, TriangleAlert } from "lucide-preact";
import { SearchBar } from "../query/SearchBar";
import { IconButton } from "../ui/IconButton";
import { activity, describeProgress, isBusy, STATE_TITLES } from "./activity";
import logo from "./logo.svg";
import { theme } from "./preferences";
import { route } from "./route";

const THEMES = {
  system: { icon: SunMoon, next: "dark" },
  dark: { icon: Moon, next: "light" },
  light: { icon: Sun, next: "system" },
} as const;

function ActivityIcon() {
  const now = activity.value;
  if (now?.state === "failed")
    return <TriangleAlert class="danger" role="img" aria-label={STATE_TITLES.failed} />;
  if (!now || !isBusy(now)) return <Activity />;
  const share = now.total > 0 ? Math.max(0.04, now.done / now.total) : 0.25;
  return (
    <svg class={now.total > 0 ? "ring" : "ring spinning"} viewBox="0 0 20 20" role="img">
      <title>{`${STATE_TITLES[now.state]} ${describeProgress(now)}`}</title>
      <circle cx="10" cy="10" r="8" />
      <circle cx="10" cy="10" r="8" pathLength="1" stroke-dasharray={`${share} 1`} />
    </svg>
  );
}

export function Header() {
  const section = route.value.path.split("/")[1];
  const links = [
    { to: "", label: "Library", icon: <Images /> },
    { to: "explore", label: "Explore", icon: <Compass /> },
    { to: "status", label: "Status", icon: <ActivityIcon /> },
  ];
  const { icon, next } = THEMES[theme.value];
  return (
    <header class="header">
      <a class="brand" href="/" aria-label="findspot">
        <img src={logo} alt="" width="30" height="30" />
        <span>findspot</span>
      </a>
      <SearchBar />
      <nav aria-label="Main">
        {links.map(({ to, label, icon }) => (
          <a key={to} href={`/${to}`} title={label} aria-current={section === to ? "page" : undefined}>
            {icon}
            <span>{label}</span>
          </a>
        ))}
        <IconButton icon={icon} label={`Theme: ${theme.value}`} onClick={() => (theme.value = next)} />
      </nav>
    </header>
  );
}
