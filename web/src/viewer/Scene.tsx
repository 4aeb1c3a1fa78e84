import { ArrowLeft, ChevronLeft, ChevronRight, Eye, Info, ZoomIn, ZoomOut } from "lucide-preact";
import { useRef, useState } from "preact/hooks";
import type { Photo } from "../api/types";
import { detailsPanel } from "../app/preferences";
import { closeViewer, openViewer } from "../app/route";
import { useFineOutlines } from "../photo/regions";
import { matchTraces, Spotlight } from "../photo/Spotlight";
import { JudgeButtons, useJudgingKeys } from "../results/judging";
import { classes, dateAndTime, px } from "../ui/format";
import { IconButton } from "../ui/IconButton";
import { useKeys } from "../ui/useKeys";
import { Actions } from "./Actions";
import { hitsBelow } from "./context";
import { Picture } from "./Picture";
import { useGestures } from "./useGestures";
import { usePointing } from "./usePointing";
import { useZoom } from "./useZoom";

const ZOOM_STEP = 1.5;
const PAN_STEP = 80;
const BOX_STEP = 0.025;

interface Props {
  photo: Photo;
  isUpload: boolean;
  previous?: Photo;
  next?: Photo;
}

/** One photo in the viewer, with all the ways to point in it. */
export function Scene({ photo, isUpload, previous, next }: Props) {
  const stage = useRef<HTMLDivElement>(null);
  const zoom = useZoom(stage, photo);
  const pointing = usePointing(photo);
  const [isBoxTool, setBoxTool] = useState(false);
  const [showsMatch, setShowsMatch] = useState(true);
  const [slide, setSlide] = useState(0);
  const { selected, lit } = pointing;
  const { hits, session } = hitsBelow.value ?? {};
  const hit = hits?.find((candidate) => candidate.photo.id === photo.id);
  const fineOutlines = useFineOutlines(hit, "now");

  const go = (to?: Photo) => to && openViewer(to.id);
  const toggleDetails = () => (detailsPanel.value = detailsPanel.value === "open" ? "closed" : "open");
  const arrow = (dx: number, dy: number) => (event: KeyboardEvent) => {
    if (selected?.box) pointing.nudgeBox(selected.box, dx * BOX_STEP, dy * BOX_STEP, event.shiftKey);
    else if (zoom.isZoomed) zoom.pan(-dx * PAN_STEP, -dy * PAN_STEP);
    else if (dx !== 0) go(dx < 0 ? previous : next);
  };

  const gestures = useGestures({
    zoom,
    isBoxTool,
    onHover: (at) => pointing.hover(isBoxTool ? undefined : at),
    onClick: pointing.click,
    onBox: pointing.drag,
    onSlide: setSlide,
    onSwipe: (direction) =>
      direction === "down" ? closeViewer() : go(direction === "left" ? next : previous),
    onCancel: () => {
      pointing.stopDrawing();
      setSlide(0);
    },
  });
  useKeys({
    Escape: () => (selected ? pointing.select(undefined) : closeViewer()),
    Enter: ({ shiftKey }) => selected && (shiftKey ? pointing.add : pointing.search)(selected),
    ArrowLeft: arrow(-1, 0),
    ArrowRight: arrow(1, 0),
    ArrowUp: arrow(0, -1),
    ArrowDown: arrow(0, 1),
    "+": () => zoom.by(ZOOM_STEP),
    "=": () => zoom.by(ZOOM_STEP),
    "-": () => zoom.by(1 / ZOOM_STEP),
    "0": zoom.reset,
    r: ({ shiftKey }) => pointing.stepRegion(shiftKey ? -1 : 1),
    b: () => pointing.select({ box: selected?.region?.box ?? [0.3, 0.3, 0.7, 0.7] }),
    w: ({ shiftKey }) => (shiftKey ? pointing.add : pointing.search)(),
    m: () => setShowsMatch(!showsMatch),
    i: toggleDetails,
  });
  useJudgingKeys(session, (judgement) => hit && session?.toggle(hit, judgement));

  const { left, top, width, height } = zoom.frame;

  return (
    <div class="scene">
      <header>
        <IconButton icon={ArrowLeft} label="Close" shortcut="Escape" onClick={closeViewer} />
        <div class="caption">
          <strong>{isUpload ? "Your photo" : photo.name}</strong>
          <span>{isUpload ? "Point at a thing, or search by all of it" : dateAndTime(photo.date)}</span>
        </div>
        {hit && (
          <IconButton
            icon={Eye}
            label="Show where it matched"
            shortcut="M"
            pressed={showsMatch}
            onClick={() => setShowsMatch(!showsMatch)}
          />
        )}
        <IconButton
          icon={ZoomOut}
          label="Zoom out"
          shortcut="-"
          class="wide-only"
          disabled={!zoom.isZoomed}
          onClick={() => zoom.by(1 / ZOOM_STEP)}
        />
        <IconButton
          icon={ZoomIn}
          label="Zoom in"
          shortcut="+"
          class="wide-only"
          onClick={() => zoom.by(ZOOM_STEP)}
        />
        <IconButton
          icon={Info}
          label="Details"
          shortcut="I"
          pressed={detailsPanel.value === "open"}
          onClick={toggleDetails}
        />
      </header>

      <div ref={stage} class={classes("stage", zoom.isZoomed && !isBoxTool && "pans")} {...gestures}>
        <div
          class="frame"
          aria-busy={!pointing.regions}
          style={{ left: px(left + slide), top: px(top), width: px(width), height: px(height) }}
        >
          <Picture photo={photo} side={Math.min(width, height)} next={next} />
          {hit && showsMatch && <Spotlight class="match" traces={matchTraces(hit, fineOutlines)} />}
          <Spotlight class="pointed" traces={lit} />
        </div>
      </div>
      {previous && (
        <IconButton
          icon={ChevronLeft}
          label="Previous photo"
          class="step previous"
          onClick={() => go(previous)}
        />
      )}
      {next && (
        <IconButton icon={ChevronRight} label="Next photo" class="step next" onClick={() => go(next)} />
      )}

      <Actions
        pointing={pointing}
        isZoomed={zoom.isZoomed}
        isBoxTool={isBoxTool}
        toggleBoxTool={() => setBoxTool(!isBoxTool)}
      >
        {hit && session && <JudgeButtons session={session} hit={hit} />}
      </Actions>
    </div>
  );
}
