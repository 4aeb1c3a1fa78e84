import { computed, effect, signal } from "@preact/signals";
import type { Box, Chip } from "../api/types";
import { href, navigate, route } from "../app/route";

/** The query whose results are on this page. */
export const pageQuery = computed(
  () => (route.value.path === "/search" && route.value.params.get("q")) || "",
);

/** The query that terms are added to: the last one, until it is cleared. */
export const currentQuery = signal("");

effect(() => {
  if (pageQuery.value) currentQuery.value = pageQuery.value;
});

export const searchHref = (query: string) => href("/search", { q: query });

export function searchFor(query: string) {
  currentQuery.value = query;
  navigate(query ? searchHref(query) : "/");
}

export function addToQuery(term: string) {
  searchFor(currentQuery.peek() ? `${currentQuery.peek()} AND ${term}` : term);
}

/** A whole photo, one of its regions by number, or a box. */
export function likeTerm(id: string, part?: number | Box): string {
  if (part === undefined) return `like:id:${id}`;
  return typeof part === "number"
    ? `like:id:${id}#${part}`
    : `like:id:${id}@${part.map((edge) => +edge.toFixed(3)).join(",")}`;
}

export function queryOf(chips: Pick<Chip, "join" | "not" | "text">[]): string {
  const words = chips.flatMap(({ join, not, text }, at) => [
    at > 0 && join.toUpperCase(),
    not && "NOT",
    text,
  ]);
  return words.filter(Boolean).join(" ");
}
