import { api, body } from "../api/client";
import type { Keyword } from "../api/types";
import { reloadAll, useLoad } from "../api/useLoad";
import { searchHref } from "../query/terms";
import { ask } from "../ui/dialogs";
import { toast } from "../ui/toast";

export const useKeywords = () =>
  useLoad("keywords", async () => (await body(api.GET("/api/keywords"))).items);

export function askForKeyword(
  question: { title: string; text: string; word?: string },
  save: (word: string) => Promise<Keyword>,
) {
  ask({
    word: "",
    ...question,
    action: "Save",
    run: async (typed) => {
      const { word, term } = await save(typed);
      reloadAll();
      toast(`Saved the keyword “${word}”`, { link: { label: "Search", to: searchHref(term) } });
    },
  });
}

export function renameKeyword({ word: old }: Keyword) {
  ask({
    title: "Rename keyword",
    text: "It keeps its examples.",
    action: "Rename",
    word: old,
    run: (word) =>
      body(api.PATCH("/api/keywords", { params: { query: { word: old } }, body: { word } })).then(reloadAll),
  });
}

export function removeKeyword({ word }: Keyword) {
  ask({
    title: `Remove “${word}”?`,
    text: "The keyword and its examples go for good. Your photos stay as they are.",
    action: "Remove",
    run: () => body(api.DELETE("/api/keywords", { params: { query: { word } } })).then(reloadAll),
  });
}
