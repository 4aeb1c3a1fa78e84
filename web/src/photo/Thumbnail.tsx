import "./photo.css";
import { ImageOff } from "lucide-preact";
import type { CSSProperties } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { type ImageSize, imageUrl } from "../api/client";
import type { Box, Photo } from "../api/types";
import { isUnreachable } from "../app/activity";
import { percent } from "../ui/format";
import { squareAround, WHOLE } from "./geometry";

interface Props {
  photo: Photo;
  size?: ImageSize;
  style?: CSSProperties;
  isLazy?: boolean;
}

function Image({ photo, size = "small", style, isLazy }: Props) {
  const image = useRef<HTMLImageElement>(null);
  const [state, setState] = useState<"loading" | "ready" | "missing">("loading");
  const isCutOff = isUnreachable.value;

  useLayoutEffect(() => {
    const element = image.current;
    if (element?.complete && element.naturalWidth > 0) setState("ready");
    // A browser goes on fetching an image that has been scrolled away, ahead of those in view.
    return () => {
      if (element && !element.complete) element.removeAttribute("src");
    };
  }, []);
  useLayoutEffect(() => {
    if (!isCutOff) setState((before) => (before === "missing" ? "loading" : before));
  }, [isCutOff]);

  if (state === "missing") return <ImageOff class="missing" role="img" aria-label="Photo unavailable" />;
  return (
    <img
      ref={image}
      class={state === "ready" ? "thumbnail ready" : "thumbnail"}
      style={style}
      alt=""
      draggable={false}
      loading={isLazy ? "lazy" : "eager"}
      src={imageUrl(photo.id, size)}
      onLoad={() => setState("ready")}
      onError={() => setState("missing")}
    />
  );
}

/** Fills its positioned parent. */
export function Thumbnail(props: Props) {
  return <Image key={`${props.photo.id} ${props.size ?? ""}`} {...props} />;
}

const SMALL_SIDE = 336;

/** A square cut from a photo around a box. A tiny one never needs more than the small image. */
export function Crop({ photo, box, isTiny, isLazy }: Props & { box?: Box | null; isTiny?: boolean }) {
  const { left, top, width, height, zoom } = squareAround(photo, box ?? WHOLE);
  const isBlurry = !isTiny && zoom > 2 && Math.min(photo.width, photo.height) > SMALL_SIDE * 1.2;
  const style = {
    left: percent(-left / width),
    top: percent(-top / height),
    width: percent(1 / width),
    height: percent(1 / height),
  };
  return (
    <span class="crop">
      <Thumbnail photo={photo} size={isBlurry ? "medium" : "small"} style={style} isLazy={isLazy} />
    </span>
  );
}
