import "./query.css";
import { Search, X } from "lucide-preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Chip } from "../api/types";
import { readsText } from "../app/activity";
import { viewedId } from "../app/route";
import { UploadButton } from "../app/upload";
import { isPhone } from "../grid/metrics";
import { IconButton } from "../ui/IconButton";
import { useKeys } from "../ui/useKeys";
import { ChipView } from "./ChipView";
import { Entry } from "./Entry";
import { outlinedChips } from "./hues";
import { pageQuery, queryOf, searchFor } from "./terms";
import { searchChips, useChips } from "./useChips";

function aroundChip(chips: Chip[], at: number): [string, string] {
  const slot = "\0";
  const [before = "", after = ""] = queryOf(
    chips.map((chip, index) => (index === at ? { ...chip, text: slot } : chip)),
  ).split(slot);
  return [before, after];
}

export function SearchBar() {
  const query = pageQuery.value;
  const { data, error } = useChips(query);
  const chips = data ?? [];
  const [editing, setEditing] = useState<number>();
  const strip = useRef<HTMLDivElement>(null);
  const isUnread = error !== undefined && !data;

  useKeys({ "/": () => strip.current?.querySelector("input")?.focus() }, !viewedId.value);
  useLayoutEffect(() => strip.current?.scrollTo(strip.current.scrollWidth, 0), [chips.length]);

  useLayoutEffect(() => {
    outlinedChips.value = data?.filter(({ not, kind }) => !not && kind !== "filter") ?? [];
  }, [data]);

  const afterChips = (typed: string): [string, string] => {
    if (!query || isUnread) return ["", ""];
    return [/^\s*(AND|OR)\s/.test(typed) ? `${query} ` : `${query} AND `, ""];
  };
  const remove = (at: number) => searchChips(chips.toSpliced(at, 1));
  const backOut = () =>
    chips.at(-1)?.kind === "like" ? remove(chips.length - 1) : setEditing(chips.length - 1);
  const invitation =
    (readsText.value ? "Describe a thing" : "Type a keyword") +
    (isPhone.value ? "" : ", or open a photo and point at it");

  return (
    <div class="search-bar" role="search">
      <Search />
      <div ref={strip} class="strip">
        <ul aria-label="Query">
          {chips.map((chip, at) =>
            at === editing ? (
              <li key={at}>
                <Entry
                  label="Edit term"
                  initial={chip.text}
                  around={() => aroundChip(chips, at)}
                  onBackOut={() => remove(at)}
                  onDone={() => setEditing(undefined)}
                />
              </li>
            ) : (
              <ChipView
                key={at}
                chip={chip}
                isFirst={at === 0}
                onChange={(changed) => searchChips(chips.with(at, changed))}
                onEdit={() => setEditing(at)}
                onRemove={() => remove(at)}
              />
            ),
          )}
        </ul>
        <Entry
          key={isUnread ? query : ""}
          label="Search"
          placeholder={query ? (isPhone.value ? "Add" : "Add more") : invitation}
          initial={isUnread ? query : ""}
          error={isUnread && error.code === "syntax" ? error : undefined}
          around={afterChips}
          onBackOut={chips.length > 0 ? backOut : undefined}
        />
      </div>
      {query && <IconButton icon={X} label="Clear search" onClick={() => searchFor("")} />}
      <UploadButton />
    </div>
  );
}
