import { Crop, Lasso } from "lucide-preact";
import { hitView } from "../app/preferences";

const VIEWS = [
  { view: "outline", label: "Outline", icon: Lasso },
  { view: "crop", label: "Crop", icon: Crop },
] as const;

export function ViewSwitch() {
  return (
    <div class="segments" role="group" aria-label="Show matches as">
      {VIEWS.map(({ view, label, icon: Icon }) => (
        <button
          key={view}
          aria-label={label}
          aria-pressed={hitView.value === view}
          onClick={() => (hitView.value = view)}
        >
          <Icon /> <span class="wide-only">{label}</span>
        </button>
      ))}
    </div>
  );
}
