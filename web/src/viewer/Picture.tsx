import { imageUrl } from "../api/client";
import type { Photo } from "../api/types";
import { Thumbnail } from "../photo/Thumbnail";

const LARGE_SIDE = 1440;

interface Props {
  photo: Photo;
  /** The short side as drawn, in CSS pixels. */
  side: number;
  /** Fetched ahead once this photo is sharp. */
  next?: Photo;
}

/** The grid's thumbnail at once, under sharper images as they come. */
export function Picture({ photo, side, next }: Props) {
  const hasMoreDetail = Math.min(photo.width, photo.height, side * devicePixelRatio) > LARGE_SIDE * 1.1;
  const fetchNext = () => {
    if (next) new Image().src = imageUrl(next.id, "large");
  };
  return (
    <div class="picture" role="img" aria-label={photo.name}>
      <Thumbnail photo={photo} />
      <img class="thumbnail" src={imageUrl(photo.id, "large")} alt="" onLoad={fetchNext} />
      {hasMoreDetail && <img class="thumbnail" src={imageUrl(photo.id, "full")} alt="" />}
    </div>
  );
}
