import { CircleAlert } from "lucide-preact";
import { plural } from "../ui/format";
import { discard, flush, obstacle, unsent } from "./outbox";

export function UnsavedNotice() {
  if (!obstacle.value) return null;
  return (
    <div class="message" role="alert">
      <CircleAlert />
      <span>
        {plural(unsent.value.length, "judgement")} not saved. {obstacle.value.message}
      </span>
      <button onClick={() => void flush()}>Try again</button>
      <button onClick={discard}>Discard</button>
    </div>
  );
}
