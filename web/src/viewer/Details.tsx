import { Calendar, Download, Folder, Image, Unplug } from "lucide-preact";
import { api, body, originalUrl } from "../api/client";
import type { PhotoDetails } from "../api/types";
import { bytes, count, dateAndTime } from "../ui/format";

export const loadDetails = (id: string) => body(api.GET("/api/photos/{id}", { params: { path: { id } } }));

export function Details({ photo }: { photo: PhotoDetails }) {
  const megapixels = `${((photo.width * photo.height) / 1e6).toFixed(1)} MP`;
  const isUpload = photo.paths.length === 0;
  return (
    <aside class="details" aria-label="Details">
      <h2>{photo.name}</h2>
      <ul>
        {!isUpload && (
          <li>
            <Calendar /> {dateAndTime(photo.date)}
          </li>
        )}
        <li>
          <Image /> {count(photo.width)} × {count(photo.height)} · {megapixels}
          {photo.bytes != null && ` · ${bytes(photo.bytes)}`}
        </li>
        {photo.paths.map((path) => (
          <li key={path}>
            <Folder /> <span class="path">{path}</span>
          </li>
        ))}
        {isUpload && (
          <li>
            <Folder /> Uploaded for searching; not in the library
          </li>
        )}
        {photo.offline && (
          <li class="danger">
            <Unplug /> The file is offline
          </li>
        )}
      </ul>
      {!photo.offline && !isUpload && (
        <a class="button" href={originalUrl(photo.id)} download={photo.name}>
          <Download /> Download the original
        </a>
      )}
    </aside>
  );
}
