import { Pencil, Plus, ScanSearch, Search as SearchIcon, Tag, Trash2 } from "lucide-preact";
import { api, body } from "../api/client";
import type { Cluster, Keyword, Search } from "../api/types";
import { reloadAll } from "../api/useLoad";
import { href } from "../app/route";
import { isPhone } from "../grid/metrics";
import { Crop } from "../photo/Thumbnail";
import { addToQuery, currentQuery, searchFor, searchHref } from "../query/terms";
import { describe, useChips } from "../query/useChips";
import { ask } from "../ui/dialogs";
import { count, plural } from "../ui/format";
import { type Action, Card } from "./Card";
import { askForKeyword, removeKeyword, renameKeyword } from "./keywords";

export const clusterHref = ({ id }: Cluster) => `/explore/clusters/${id}`;

export const clusterTitle = ({ id, names }: Cluster) => names.slice(0, 2).join(", ") || `Cluster ${id}`;

const adding = (term: string): Action[] =>
  currentQuery.value ? [{ icon: Plus, label: "Add to search", run: () => addToQuery(term) }] : [];

export function clusterActions({ id, names }: Cluster): Action[] {
  const term = `cluster:${id}`;
  const name = () =>
    askForKeyword(
      { title: "Name this cluster", text: "The name becomes a keyword to search by.", word: names[0] ?? "" },
      (word) => body(api.POST("/api/keywords", { body: { word, query: term } })),
    );
  return [
    { icon: ScanSearch, label: "Find more", run: () => searchFor(term) },
    ...adding(term),
    { icon: Tag, label: "Name it", run: name },
  ];
}

export function ClusterCard({ cluster }: { cluster: Cluster }) {
  const { photo, regions } = cluster.representative;
  const below = cluster.children > 0 && !isPhone.value ? ` · ${plural(cluster.children, "cluster")}` : "";
  return (
    <Card
      to={clusterHref(cluster)}
      title={clusterTitle(cluster)}
      note={plural(cluster.photos, "photo") + below}
      actions={clusterActions(cluster)}
    >
      <Crop photo={photo} box={cluster.shelf === "photos" ? null : regions[0]?.box} isLazy />
    </Card>
  );
}

export function KeywordCard({ keyword }: { keyword: Keyword }) {
  const { word, term, cover, examples } = keyword;
  const actions = [
    ...adding(term),
    { icon: Pencil, label: "Rename", run: () => renameKeyword(keyword) },
    { icon: Trash2, label: "Remove", run: () => removeKeyword(keyword) },
  ];
  return (
    <Card to={searchHref(term)} title={word} note={plural(examples, "example")} actions={actions}>
      {cover ? <Crop photo={cover.photo} box={cover.box} isLazy /> : <Tag class="missing" />}
    </Card>
  );
}

export function SearchCard({ search: { id, query, yes, no } }: { search: Search }) {
  const chips = useChips(query).data;
  const pictured = chips?.find((chip) => chip.photo);
  const forget = () =>
    ask({
      title: "Forget this search?",
      text: "Its judgements go for good, with all that they taught. Keywords made from it stay.",
      action: "Forget",
      run: () => body(api.DELETE("/api/searches/{id}", { params: { path: { id } } })).then(reloadAll),
    });
  return (
    <Card
      to={href("/search", { q: query, search: id })}
      title={describe(chips)}
      note={`${count(yes)} yes · ${count(no)} no`}
      actions={[{ icon: Trash2, label: "Forget", run: forget }]}
    >
      {pictured?.photo ? (
        <Crop photo={pictured.photo} box={pictured.box} isLazy />
      ) : (
        <SearchIcon class="missing" />
      )}
    </Card>
  );
}
