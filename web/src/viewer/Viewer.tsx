import "./viewer.css";
import { ArrowLeft } from "lucide-preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { useLoad } from "../api/useLoad";
import { detailsPanel } from "../app/preferences";
import { closeViewer } from "../app/route";
import { px } from "../ui/format";
import { IconButton } from "../ui/IconButton";
import { Pending } from "../ui/Notice";
import { useKeys } from "../ui/useKeys";
import { neighbourhood } from "./context";
import { Details, loadDetails } from "./Details";
import { Scene } from "./Scene";

/** Stops the page from scrolling, and keeps its width so that no row changes. */
function lockPage() {
  const { style, clientWidth } = document.documentElement;
  Object.assign(style, { paddingRight: px(innerWidth - clientWidth), overflow: "hidden" });
  return () => void Object.assign(style, { paddingRight: "", overflow: "" });
}

export function Viewer({ id }: { id: string }) {
  const viewer = useRef<HTMLDivElement>(null);
  const { data: details, error } = useLoad(`photo ${id}`, () => loadDetails(id));
  const photos = neighbourhood.value();
  const at = photos.findIndex((photo) => photo.id === id);
  const photo = photos[at] ?? details;

  useLayoutEffect(lockPage, []);
  useLayoutEffect(() => viewer.current?.focus(), [id]);
  useKeys({ Escape: closeViewer }, !photo);

  return (
    <div ref={viewer} class="viewer" role="dialog" aria-modal="true" aria-label="Photo viewer" tabIndex={-1}>
      {photo ? (
        <Scene
          key={id}
          photo={photo}
          isUpload={details?.paths.length === 0}
          previous={photos[at - 1]}
          next={at < 0 ? undefined : photos[at + 1]}
        />
      ) : (
        <div class="scene">
          <header>
            <IconButton icon={ArrowLeft} label="Close" onClick={closeViewer} />
          </header>
          <Pending error={error} />
        </div>
      )}
      {detailsPanel.value === "open" && (details ? <Details photo={details} /> : <aside class="details" />)}
    </div>
  );
}
