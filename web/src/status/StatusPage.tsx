import "./status.css";
import { Database, Folder, FolderMinus, FolderX, type LucideIcon, RefreshCw, ScanEye } from "lucide-preact";
import { api, body } from "../api/client";
import type { Status } from "../api/types";
import { reloadAll } from "../api/useLoad";
import { activity, isBusy, pollActivity } from "../app/activity";
import { bytes, count } from "../ui/format";
import { Pending } from "../ui/Notice";
import { attempt, toast } from "../ui/toast";
import { useTitle } from "../ui/useTitle";
import { Progress } from "./Progress";
import { Skipped } from "./Skipped";
import { useStatus } from "./useStatus";

const rescan = () =>
  attempt(async () => {
    await body(api.POST("/api/rescan"));
    toast("Looking for new and changed photos");
    await pollActivity();
    reloadAll();
  });

function Line({
  icon: Icon,
  text,
  note,
  isWarning,
}: {
  icon: LucideIcon;
  text: string;
  note?: string;
  isWarning?: boolean;
}) {
  return (
    <li>
      <Icon />
      <div>
        <span class="path">{text}</span>
        {note && <small class={isWarning ? "danger" : undefined}>{note}</small>}
      </div>
    </li>
  );
}

function Figures({ status }: { status: Status }) {
  const figures = {
    Photos: status.photos,
    Regions: status.regions,
    Offline: status.offline,
    Skipped: status.skipped,
  };
  return (
    <dl class="figures">
      {Object.entries(figures).map(([name, figure]) => (
        <div key={name} class="panel">
          <dt>{name}</dt>
          <dd>{count(figure)}</dd>
        </div>
      ))}
    </dl>
  );
}

export function StatusPage() {
  useTitle("Status");
  const { data: status, error } = useStatus();
  const now = activity.value;
  if (!status || !now) return <Pending error={error} />;
  return (
    <div class="page status">
      <header>
        <h1>Status</h1>
        <button class="button" disabled={isBusy(now)} onClick={rescan}>
          <RefreshCw /> Rescan
        </button>
      </header>
      <div class="panel">
        <Progress activity={now} />
      </div>
      <Figures status={status} />
      <section class="panel" aria-label="Folders">
        <h2>Folders</h2>
        <ul class="lines">
          {status.folders.map(({ path, offline }) =>
            offline ? (
              <Line
                key={path}
                icon={FolderX}
                text={path}
                note="Offline. Its photos stay in the library until it is back."
                isWarning
              />
            ) : (
              <Line key={path} icon={Folder} text={path} />
            ),
          )}
          {status.excluded.map((pattern) => (
            <Line key={pattern} icon={FolderMinus} text={pattern} note="Excluded" />
          ))}
        </ul>
        <p>
          To add one, start findspot with it: <code>findspot serve FOLDER</code>
        </p>
      </section>
      {status.skipped > 0 && <Skipped total={status.skipped} />}
      <section class="panel" aria-label="Library">
        <h2>Library</h2>
        <ul class="lines">
          <Line icon={Database} text={status.library} note={`${bytes(status.bytes)} on disk`} />
          {status.features && (
            <Line
              icon={ScanEye}
              text={status.features}
              note={
                now.reads_text ? "Searches by example and by words" : "Searches by example and by keyword"
              }
            />
          )}
        </ul>
      </section>
    </div>
  );
}
