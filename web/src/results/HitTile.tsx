import { Layers } from "lucide-preact";
import type { Hit } from "../api/types";
import { hitView } from "../app/preferences";
import { PhotoLink } from "../grid/PhotoLink";
import { useFineOutlines } from "../photo/regions";
import { matchTraces, Spotlight } from "../photo/Spotlight";
import { Crop, Thumbnail } from "../photo/Thumbnail";
import { classes } from "../ui/format";
import type { HitList } from "./HitList";
import { JudgeButtons } from "./judging";
import type { Session } from "./Session";

interface Props {
  hit: Hit;
  list: HitList;
  session?: Session;
  isInOpenStack: boolean;
  isIdle: boolean;
}

export function HitTile({ hit, list, session, isInOpenStack, isIdle }: Props) {
  const { photo, regions, stack } = hit;
  const isCrop = hitView.value === "crop";
  const fine = useFineOutlines(hit, isIdle && !isCrop ? "idle" : "never");
  return (
    <div class={classes("hit", session?.judgementOf(hit), isInOpenStack && "stacked")}>
      <PhotoLink photo={photo}>
        {isCrop ? (
          <Crop photo={photo} box={regions[0]?.extent.box} />
        ) : (
          <>
            <Thumbnail photo={photo} />
            <Spotlight traces={matchTraces(hit, fine)} />
          </>
        )}
      </PhotoLink>
      {stack.length > 0 && (
        <button
          class="stack"
          aria-label={`Stack of ${stack.length + 1}`}
          aria-expanded={isInOpenStack}
          title={isInOpenStack ? "Fold these near-copies" : "Show the near-copies"}
          onClick={() => list.toggleStack(hit)}
        >
          <Layers /> {stack.length + 1}
        </button>
      )}
      {session && <JudgeButtons session={session} hit={hit} />}
    </div>
  );
}
