import { api, body } from "../api/client";
import type { Chip } from "../api/types";
import { useLoad, prime } from "../api/useLoad";
import { queryOf, searchFor } from "./terms";

const keyOf = (query: string) => `chips ${query}`;

/** Only the server knows the language. */
export async function parse(q: string): Promise<Chip[]> {
  return q ? (await body(api.GET("/api/query", { params: { query: { q } } }))).chips : [];
}

export const useChips = (query: string) => useLoad(keyOf(query), () => parse(query));

/** A query in words, for titles. */
export const describe = (chips: Chip[] = []) =>
  queryOf(
    chips.map((chip) => ({ ...chip, text: (chip.kind === "like" && chip.photo?.name) || chip.label })),
  ) || "Search";

export function searchChips(chips: Chip[]) {
  const query = queryOf(chips);
  prime(keyOf(query), chips);
  searchFor(query);
}
