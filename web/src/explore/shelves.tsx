import type { ComponentChild } from "preact";
import { api, body } from "../api/client";
import type { Cluster } from "../api/types";
import { ClusterCard, KeywordCard, SearchCard } from "./cards";

interface Shelf {
  title: string;
  about: string;
  /** How to fill it. */
  whenEmpty: string;
  cards: (limit: number) => Promise<ComponentChild[]>;
}

const clusters = (shelf: Cluster["shelf"]) => async (limit: number) => {
  const { items } = await body(api.GET("/api/clusters", { params: { query: { shelf, limit } } }));
  return items.map((cluster) => <ClusterCard key={cluster.id} cluster={cluster} />);
};

const AFTER_INDEXING = "Clusters appear here once the library has been indexed.";

export const SHELVES = {
  regions: {
    title: "Things",
    about: "The region tree: parts of photos, grouped by what they show",
    whenEmpty: AFTER_INDEXING,
    cards: clusters("regions"),
  },
  photos: {
    title: "Scenes",
    about: "The photo tree: whole photos, grouped by what is in them",
    whenEmpty: AFTER_INDEXING,
    cards: clusters("photos"),
  },
  keywords: {
    title: "Keywords",
    about: "Things that you have named",
    whenEmpty: "Save a search as a keyword, or name a cluster.",
    cards: async () =>
      (await body(api.GET("/api/keywords"))).items.map((keyword) => (
        <KeywordCard key={keyword.word} keyword={keyword} />
      )),
  },
  unusual: {
    title: "Unusual",
    about: "Things that are like little else in the library",
    whenEmpty: "Nothing stands out yet.",
    cards: clusters("unusual"),
  },
  learnt: {
    title: "Learnt",
    about: "Concepts that grew out of your judgements",
    whenEmpty: "Say yes and no to hits, and concepts will gather here.",
    cards: clusters("learnt"),
  },
  searches: {
    title: "Saved searches",
    about: "Pick up where you left off",
    whenEmpty: "A search is saved at your first yes or no.",
    cards: async () =>
      (await body(api.GET("/api/searches"))).items.map((search) => (
        <SearchCard key={search.id} search={search} />
      )),
  },
} satisfies Record<string, Shelf>;

export type ShelfName = keyof typeof SHELVES;
