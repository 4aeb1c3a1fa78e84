import type { ComponentChildren } from "preact";
import type { Photo } from "../api/types";
import { hrefWith } from "../app/route";

/** Opens a photo in the viewer, above the current page. */
export function PhotoLink({ photo, children }: { photo: Photo; children: ComponentChildren }) {
  return (
    <a
      class="photo-link"
      href={hrefWith({ photo: photo.id })}
      data-photo={photo.id}
      aria-label={photo.name}
      draggable={false}
    >
      {children}
    </a>
  );
}
