import { Plus, ScanSearch, SquareDashedMousePointer, X } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { currentQuery } from "../query/terms";
import { IconButton } from "../ui/IconButton";
import type { Pointing } from "./usePointing";

interface Props {
  pointing: Pointing;
  isZoomed: boolean;
  isBoxTool: boolean;
  toggleBoxTool: () => void;
  children: ComponentChildren;
}

function hint({
  pointing: { collected, selected },
  isZoomed,
  isBoxTool,
}: Props): [mouse: string, touch: string] {
  if (collected.length > 0) return ["Point at more, or let go of Shift to search", ""];
  if (selected?.box) return ["Arrows move the box, and resize it with Shift. Enter searches.", ""];
  if (selected) return [`Region ${selected.region.id}. Enter searches.`, ""];
  if (isBoxTool) return ["Drag a box around a thing", "Drag a box around a thing"];
  const adding = currentQuery.value ? "Shift adds it to your search." : "Shift picks several.";
  return [`Click a thing${isZoomed ? "" : " or drag a box"} to find it. ${adding}`, "Tap a thing to find it"];
}

/** The bar below the photo. */
export function Actions(props: Props) {
  const { pointing, isBoxTool, toggleBoxTool, children } = props;
  const { selected } = pointing;
  const [mouse, touch] = hint(props);
  return (
    <footer class="actions">
      <p aria-live="polite">
        <span class="for-mouse">{mouse}</span>
        <span class="for-touch">{touch}</span>
      </p>
      <div>
        {selected ? (
          <IconButton icon={X} label="Deselect" onClick={() => pointing.select(undefined)} />
        ) : (
          <button class="button" aria-pressed={isBoxTool} onClick={toggleBoxTool}>
            <SquareDashedMousePointer /> Box
          </button>
        )}
        <button class={selected ? "button accent" : "button"} onClick={() => pointing.search(selected)}>
          <ScanSearch /> {selected ? "Find this" : "Whole photo"}
        </button>
        {currentQuery.value && (
          <button
            class="button"
            aria-label="Add to search"
            title="Add to search"
            onClick={() => pointing.add(selected)}
          >
            <Plus /> <span class={selected ? "" : "optional"}>Add to search</span>
          </button>
        )}
      </div>
      {!selected && children}
    </footer>
  );
}
