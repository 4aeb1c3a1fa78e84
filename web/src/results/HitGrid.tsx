import "./results.css";
import type { ComponentChild } from "preact";
import { useLayoutEffect, useMemo } from "preact/hooks";
import type { Hit, Judgement } from "../api/types";
import { hitView } from "../app/preferences";
import { viewedId } from "../app/route";
import { Grid } from "../grid/Grid";
import { metrics } from "../grid/metrics";
import { type Item, itemsOf, justify, place, type Row } from "../grid/rows";
import { focusedId, focusPhoto, hoveredId } from "../grid/useGridFocus";
import { aspectOf } from "../photo/geometry";
import { Pending } from "../ui/Notice";
import { hitsBelow } from "../viewer/context";
import { type HitList, withStack } from "./HitList";
import { HitTile } from "./HitTile";
import { useJudgingKeys } from "./judging";
import type { Session } from "./Session";

interface Tile extends Item {
  hit: Hit;
  /** The place in the list of the hit, or of the one that leads its stack. */
  rank: number;
  isInOpenStack: boolean;
}

interface Props {
  list: HitList;
  /** The same list, if its hits can be judged. */
  session?: Session;
  /** Drawn where the session's matches end. */
  divider?: ComponentChild;
}

const DIVIDER_HEIGHT = 104;
/** Hits are larger than the library's photos, to leave room for outlines and buttons. */
const MIN_ROW_HEIGHT = 150;

export function HitGrid({ list, session, divider }: Props) {
  const [hits, opened, view, page] = [list.hits.value, list.opened.value, hitView.value, metrics.value];
  const line = session?.line.value;
  const showsRest = !line || session.showsRest.value;

  const rows = useMemo(() => {
    const tiles = (hits ?? []).flatMap((leader, rank) => {
      const isInOpenStack = opened.has(leader.photo.id) && leader.stack.length > 0;
      return (isInOpenStack ? withStack(leader) : [leader]).map((hit) => ({
        photo: hit.photo,
        hit,
        rank,
        isInOpenStack,
      }));
    });
    const sized = { ...page, rowHeight: Math.max(MIN_ROW_HEIGHT, page.rowHeight) };
    const rowsOf = (part: Tile[]) =>
      justify(part, ({ photo }) => (view === "crop" ? 1 : aspectOf(photo)), sized);
    if (!line) return place(rowsOf(tiles), page.gap);
    const above = rowsOf(tiles.filter(({ rank }) => rank < line));
    const below = showsRest ? rowsOf(tiles.filter(({ rank }) => rank >= line)) : [];
    return place(
      [...above, { key: "divider", height: DIVIDER_HEIGHT, cells: [], band: divider }, ...below],
      page.gap,
    );
  }, [hits, opened, view, page, line, showsRest, divider]);

  useLayoutEffect(() => {
    hitsBelow.value = { hits: itemsOf(rows).map(({ hit }) => hit), session };
    return () => (hitsBelow.value = undefined);
  }, [rows, session]);

  useJudgingKeys(viewedId.value ? undefined : session, (judgement: Judgement) => {
    const tiles = itemsOf(rows);
    const focused = focusedId();
    const usesKeys = document.activeElement?.matches(":focus-visible");
    const id = (usesKeys ? focused : undefined) ?? hoveredId() ?? focused;
    const at = tiles.findIndex(({ photo }) => photo.id === id);
    const [tile, next] = [tiles[at], tiles[at + 1]];
    if (tile) session?.toggle(tile.hit, judgement);
    if (tile && next && id === focused) focusPhoto(next.photo.id);
  });

  const onView = (visible: Row<Tile>[], near: Row<Tile>[]) => {
    const last = itemsOf(visible).at(-1);
    if (session && last) session.inView = last.rank + 1;
    if (showsRest && !list.error.peek() && near.at(-1) === rows.at(-1)) void list.loadMore();
  };
  const tile = ({ hit, isInOpenStack }: Tile, isIdle: boolean) => (
    <HitTile hit={hit} list={list} session={session} isInOpenStack={isInOpenStack} isIdle={isIdle} />
  );

  return (
    <>
      <Grid label="Hits" rows={rows} metrics={page} tile={tile} onView={onView} />
      {showsRest && list.hasMore.value && (
        <Pending error={list.error.value} retry={() => void list.loadMore()} />
      )}
    </>
  );
}
