import { useMemo } from "preact/hooks";
import { api, body } from "../api/client";
import { Recent } from "../api/Recent";
import { useLoad } from "../api/useLoad";
import { visit } from "../app/route";
import { HitGrid } from "../results/HitGrid";
import { HitList, PAGE } from "../results/HitList";
import { ViewSwitch } from "../results/ViewSwitch";
import { plural } from "../ui/format";
import { Pending } from "../ui/Notice";
import { useTitle } from "../ui/useTitle";
import { Breadcrumbs } from "./Breadcrumbs";
import { clusterActions, ClusterCard, clusterHref, clusterTitle } from "./cards";
import { SHELVES } from "./shelves";

class Members extends HitList {
  constructor(private readonly id: number) {
    super();
    void this.loadMore();
  }

  protected fetch(offset: number) {
    return body(
      api.GET("/api/clusters/{id}/members", {
        params: { path: { id: this.id }, query: { offset, limit: PAGE } },
      }),
    );
  }
}

const membersByVisit = new Recent<Members>(30);

export function ClusterPage({ id }: { id: number }) {
  const { data, error } = useLoad(`cluster ${id}`, () =>
    body(api.GET("/api/clusters/{id}", { params: { path: { id } } })),
  );
  const members = useMemo(() => membersByVisit.obtain(visit.peek(), () => new Members(id)), [id]);
  useTitle(data ? clusterTitle(data.cluster) : "Explore");
  if (!data || error?.code === "retired") return <Pending error={error} />;

  const { cluster, ancestors, children } = data;
  const trail = [
    { to: `/explore/${cluster.shelf}`, label: SHELVES[cluster.shelf].title },
    ...ancestors.map((ancestor) => ({ to: clusterHref(ancestor), label: clusterTitle(ancestor) })),
  ];
  return (
    <>
      <div class="page">
        <Breadcrumbs trail={trail} />
        <section class="shelf">
          <header class="wraps">
            <div>
              <h1>{clusterTitle(cluster)}</h1>
              <p>{plural(cluster.photos, "photo")}</p>
            </div>
            <div class="tools">
              {clusterActions(cluster).map(({ icon: Icon, label, run }) => (
                <button key={label} class="button" onClick={run}>
                  <Icon /> {label}
                </button>
              ))}
            </div>
          </header>
          {children.length > 0 && (
            <ul class="cards" aria-label="Clusters within">
              {children.map((child) => (
                <ClusterCard key={child.id} cluster={child} />
              ))}
            </ul>
          )}
        </section>
      </div>
      <div class="toolbar">
        <h2>
          Photos <small>the most typical first</small>
        </h2>
        <div class="tools">
          <ViewSwitch />
        </div>
      </div>
      <HitGrid list={members} />
    </>
  );
}
