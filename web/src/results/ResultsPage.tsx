import { ChevronDown, SearchX } from "lucide-preact";
import { useEffect, useLayoutEffect, useMemo } from "preact/hooks";
import { Recent } from "../api/Recent";
import { activityState, isUnreachable, revision } from "../app/activity";
import { amend, route } from "../app/route";
import { pageQuery } from "../query/terms";
import { describe, useChips } from "../query/useChips";
import { Notice, Pending } from "../ui/Notice";
import { useTitle } from "../ui/useTitle";
import { HitGrid } from "./HitGrid";
import { Session } from "./Session";
import { Toolbar } from "./Toolbar";

/** By visit, so that Back finds the hits in the order in which they were left. */
const sessions = new Recent<Session>(30);

function currentSession(): Session {
  const { visit, params } = route.peek();
  const saved = params.get("search");
  return sessions.obtain(
    visit,
    () => new Session(pageQuery.peek(), params.get("memory") === "off", saved ? Number(saved) : undefined),
  );
}

function Divider({ session }: { session: Session }) {
  const hasRest = (session.hits.value?.length ?? 0) > (session.line.value ?? 0);
  return (
    <div class="divider">
      <p>{session.newOrder.value ? "Matches ended here before your judgements" : "Matches end here"}</p>
      {session.showsRest.value ? (
        <small>These come nearest. A yes finds more of its kind.</small>
      ) : (
        hasRest && (
          <button class="button" onClick={() => (session.showsRest.value = true)}>
            <ChevronDown /> Show more
          </button>
        )
      )}
    </div>
  );
}

export function ResultsPage() {
  const session = useMemo(currentSession, []);
  const divider = useMemo(() => <Divider session={session} />, [session]);
  const results = session.latest.value;
  useTitle(describe(useChips(session.query).data));

  // A search that failed is tried again whenever the server has news.
  const news = `${revision.value} ${activityState.value} ${isUnreachable.value}`;
  useLayoutEffect(() => {
    if (!session.latest.peek()) void session.loadMore();
  }, [session, news]);

  const [id, idInAddress] = [session.searchId.value, route.value.params.get("search")];
  useEffect(() => {
    if (id !== undefined && idInAddress === null && sessions.get(route.peek().visit) === session)
      amend({ search: id });
  }, [session, id, idInAddress]);

  if (!results) return <Pending error={session.error.value} retry={() => void session.loadMore()} />;

  return (
    <>
      <Toolbar session={session} results={results} />
      {session.hits.value?.length === 0 ? (
        <Notice icon={SearchX} title="No photo passes these filters">
          <p>Remove one from the search bar to see more.</p>
        </Notice>
      ) : (
        <>
          {session.line.value === 0 && (
            <p class="no-match">
              <SearchX /> Nothing is clearly a match. These come nearest: a yes on any of them finds more of
              its kind.
            </p>
          )}
          <HitGrid list={session} session={session} divider={divider} />
        </>
      )}
    </>
  );
}
