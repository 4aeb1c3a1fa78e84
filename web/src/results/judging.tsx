import { Check, X } from "lucide-preact";
import type { Hit, Judgement } from "../api/types";
import { IconButton } from "../ui/IconButton";
import { useKeys } from "../ui/useKeys";
import type { Session } from "./Session";

export function JudgeButtons({ session, hit }: { session: Session; hit: Hit }) {
  const given = session.judgementOf(hit);
  return (
    <div class="judge" role="group" aria-label="Is this it?">
      <IconButton
        icon={X}
        label="No"
        shortcut="N"
        class="no"
        pressed={given === "no"}
        onClick={() => session.toggle(hit, "no")}
      />
      <IconButton
        icon={Check}
        label="Yes"
        shortcut="Y"
        class="yes"
        pressed={given === "yes"}
        onClick={() => session.toggle(hit, "yes")}
      />
    </div>
  );
}

export function useJudgingKeys(session: Session | undefined, judge: (judgement: Judgement) => unknown) {
  const undo = () => session?.undo();
  useKeys({ y: () => judge("yes"), n: () => judge("no"), u: undo, "Mod+z": undo }, session !== undefined);
}
