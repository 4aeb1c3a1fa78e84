import "./library.css";
import { useSignalEffect } from "@preact/signals";
import { Sparkles } from "lucide-preact";
import { useEffect } from "preact/hooks";
import { activity, isUnreachable } from "../app/activity";
import { viewedId } from "../app/route";
import { Grid } from "../grid/Grid";
import { PhotoLink } from "../grid/PhotoLink";
import type { Item } from "../grid/rows";
import { Thumbnail } from "../photo/Thumbnail";
import { plural } from "../ui/format";
import { Pending } from "../ui/Notice";
import { useTitle } from "../ui/useTitle";
import { loadDetails } from "../viewer/Details";
import { FirstRun } from "./FirstRun";
import { Scrubber } from "./Scrubber";
import {
  failure,
  heldBack,
  libraryMetrics,
  loadAround,
  onView,
  refresh,
  release,
  rows,
  shown,
  spansMonths,
} from "./shown";

const tile = ({ photo }: Item) => (
  <PhotoLink photo={photo}>
    <Thumbnail photo={photo} />
  </PhotoLink>
);

export function LibraryPage() {
  useTitle("Library");
  useSignalEffect(() => {
    const isAnswered = activity.value !== undefined || isUnreachable.value;
    if (isAnswered && (!viewedId.value || !shown.peek())) void refresh();
  });

  const listing = shown.value?.listing;
  useEffect(() => {
    const id = viewedId.peek();
    // The viewer reports its own failures, and works without neighbours.
    if (id && listing)
      loadDetails(id)
        .then(loadAround)
        .catch(() => undefined);
  }, [listing]);

  if (!listing) return <Pending error={failure.value} retry={() => void refresh()} />;
  if (listing.total === 0) return <FirstRun />;
  return (
    <>
      <h1 class="unseen">Library</h1>
      <Grid label="Photos" rows={rows.value} metrics={libraryMetrics.value} tile={tile} onView={onView} />
      {spansMonths.value && <Scrubber rows={rows.value} />}
      {heldBack.value > 0 && (
        <button class="button floating" onClick={release}>
          <Sparkles /> Show {plural(heldBack.value, "new photo")}
        </button>
      )}
    </>
  );
}
