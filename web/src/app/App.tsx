import "./app.css";
import { Compass, Unplug } from "lucide-preact";
import { useLayoutEffect } from "preact/hooks";
import { ClusterPage } from "../explore/ClusterPage";
import { ExplorePage } from "../explore/ExplorePage";
import { LibraryPage } from "../library/LibraryPage";
import { ResultsPage } from "../results/ResultsPage";
import { UnsavedNotice } from "../results/UnsavedNotice";
import { StatusPage } from "../status/StatusPage";
import { Dialogs } from "../ui/dialogs";
import { Notice } from "../ui/Notice";
import { Toast } from "../ui/toast";
import { Viewer } from "../viewer/Viewer";
import { isUnreachable } from "./activity";
import { Header } from "./Header";
import { restoreScroll, route, viewedId, visit } from "./route";
import { DropTarget } from "./upload";

function Page() {
  const { path, params } = route.value;
  const [, section, part, id] = path.split("/");
  if (section === "" || (section === "search" && !params.get("q"))) return <LibraryPage />;
  if (section === "search") return <ResultsPage />;
  if (section === "explore" && part === "clusters") return <ClusterPage id={Number(id)} />;
  if (section === "explore") return <ExplorePage only={part} />;
  if (section === "status") return <StatusPage />;
  return (
    <Notice icon={Compass} title="There is no such page">
      <a class="button primary" href="/">
        Go to the library
      </a>
    </Notice>
  );
}

export function App() {
  const current = visit.value;
  useLayoutEffect(restoreScroll, [current]);
  return (
    <>
      <div inert={viewedId.value !== null}>
        <Header />
        <main key={current}>
          <Page />
        </main>
      </div>
      {viewedId.value && <Viewer id={viewedId.value} />}
      <div class="messages" aria-live="polite">
        {isUnreachable.value && (
          <div class="message">
            <Unplug /> findspot is not answering. Is it still running?
          </div>
        )}
        <UnsavedNotice />
        <Toast />
      </div>
      <Dialogs />
      <DropTarget />
    </>
  );
}
