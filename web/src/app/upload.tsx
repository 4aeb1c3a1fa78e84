import { ImageUp } from "lucide-preact";
import { useRef, useState } from "preact/hooks";
import { api, ApiError, body } from "../api/client";
import { IconButton } from "../ui/IconButton";
import { attempt, toast } from "../ui/toast";
import { useWindowEvent } from "../ui/useWindowEvent";
import { openViewer } from "./route";

const MAX_MEGABYTES = 100;

function upload(file: File | undefined) {
  if (!file) return;
  toast(`Reading ${file.name}…`, { stays: true });
  attempt(async () => {
    // A server that cuts an upload short looks like one that has gone.
    if (file.size > MAX_MEGABYTES * 2 ** 20) {
      throw new ApiError("too_large", `a photo may have ${MAX_MEGABYTES} MB at most`);
    }
    const headers = { "content-type": "application/octet-stream" };
    const photo = await body(api.POST("/api/uploads", { body: "", bodySerializer: () => file, headers }));
    toast(null);
    openViewer(photo.id);
  });
}

export function UploadButton() {
  const picker = useRef<HTMLInputElement>(null);
  return (
    <>
      <IconButton icon={ImageUp} label="Search with a photo" onClick={() => picker.current?.click()} />
      <input
        ref={picker}
        type="file"
        hidden
        accept="image/*,.heic,.heif,.jxl,.dng,.cr2,.cr3,.nef,.arw,.raf,.orf,.rw2"
        onChange={({ currentTarget }) => {
          upload(currentTarget.files?.[0]);
          currentTarget.value = "";
        }}
      />
    </>
  );
}

/** Takes a photo that is dropped or pasted anywhere. */
export function DropTarget() {
  const [isOver, setOver] = useState(false);
  useWindowEvent("dragover", (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    setOver(true);
  });
  useWindowEvent("dragleave", (event) => {
    if (!event.relatedTarget) setOver(false);
  });
  const take = (event: Event, files?: FileList) => {
    setOver(false);
    if (files?.length) event.preventDefault();
    upload(files?.[0]);
  };
  useWindowEvent("drop", (event) => take(event, event.dataTransfer?.files));
  useWindowEvent("paste", (event) => take(event, event.clipboardData?.files));

  return isOver ? (
    <div class="drop-target">
      <ImageUp />
      <h2>Drop a photo to search with it</h2>
      <p>It is not added to your library.</p>
    </div>
  ) : null;
}
