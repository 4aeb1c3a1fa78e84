import { MousePointerClick, ThumbsUp, Type } from "lucide-preact";
import { activity } from "../app/activity";
import logo from "../app/logo.svg";
import { Progress } from "../status/Progress";
import { useStatus } from "../status/useStatus";
import { plural } from "../ui/format";

const ABILITIES = [
  { icon: MousePointerClick, title: "Point", text: "Click anything in a photo, or drag a box around it." },
  { icon: Type, title: "Combine", text: "Join pictures and words with AND, OR and NOT." },
  { icon: ThumbsUp, title: "Teach", text: "Say yes or no to a hit. findspot learns for good." },
];

function NoPhotos() {
  const status = useStatus().data;
  if (!status) return null;
  return (
    <>
      <h2>{status.folders.length > 0 ? "No photos were found" : "Give it a folder of photos"}</h2>
      <p>Stop findspot, and start it again with the folder's name:</p>
      <code class="command">findspot serve ~/Pictures</code>
      {status.skipped > 0 && <a href="/status">{plural(status.skipped, "file")} could not be read</a>}
    </>
  );
}

/** The library before it has any photos. */
export function FirstRun() {
  const now = activity.value;
  return (
    <div class="first-run">
      <img src={logo} alt="" width="64" height="64" />
      <h1>
        Point at a thing in one photo; <span>find it in all of them.</span>
      </h1>
      <div class="panel">{now && now.state !== "idle" ? <Progress activity={now} /> : <NoPhotos />}</div>
      <ul>
        {ABILITIES.map(({ icon: Icon, title, text }) => (
          <li key={title}>
            <Icon />
            <strong>{title}</strong>
            {text}
          </li>
        ))}
      </ul>
    </div>
  );
}
