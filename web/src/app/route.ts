import { computed, signal } from "@preact/signals";

interface Entry {
  /** Names one visit to a page. Opening the viewer above it keeps the name. */
  visit: string;
  /** Whether the entry before this one is the same page without the viewer. */
  abovePage?: boolean;
}

const newVisit = (): Entry => ({ visit: Math.random().toString(36).slice(2) });

function read() {
  if (!history.state) history.replaceState(newVisit(), "");
  return {
    ...(history.state as Entry),
    path: location.pathname,
    params: new URLSearchParams(location.search),
  };
}

export const route = signal(read());
export const visit = computed(() => route.value.visit);
export const viewedId = computed(() => route.value.params.get("photo"));

const scrollPositions = new Map<string, number>();

function arrive() {
  scrollPositions.set(visit.peek(), scrollY);
  route.value = read();
}

export function restoreScroll() {
  scrollTo(0, scrollPositions.get(visit.peek()) ?? 0);
}

type Params = Record<string, string | number | null | undefined>;

export function href(path: string, params: Params): string {
  const given = Object.entries(params).flatMap(([name, value]) =>
    value == null ? [] : [[name, `${value}`]],
  );
  return given.length > 0 ? `${path}?${new URLSearchParams(given).toString()}` : path;
}

/** This page's address with some parameters changed, or removed by null. */
export function hrefWith(changes: Params): string {
  const { path, params } = route.peek();
  return href(path, { ...Object.fromEntries(params), ...changes });
}

export function navigate(to: string) {
  const isHere = to === location.pathname + location.search;
  history[isHere ? "replaceState" : "pushState"](newVisit(), "", to);
  arrive();
}

/** Changes the address without a step in the history. */
export function amend(changes: Params) {
  history.replaceState(history.state, "", hrefWith(changes));
  arrive();
}

export function openViewer(photo: string) {
  if (viewedId.peek()) {
    amend({ photo });
    return;
  }
  history.pushState({ visit: visit.peek(), abovePage: true } satisfies Entry, "", hrefWith({ photo }));
  arrive();
}

export function closeViewer() {
  if (!route.peek().abovePage) {
    amend({ photo: null });
    return;
  }
  // Going back takes a moment, in which a second Escape must not leave the page too.
  route.value = { ...route.peek(), abovePage: false };
  history.back();
}

history.scrollRestoration = "manual";
addEventListener("popstate", arrive);
addEventListener("click", (event) => {
  const link = (event.target as Element).closest<HTMLAnchorElement>("a[href^='/']:not([download], [target])");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  if (link.dataset.photo) openViewer(link.dataset.photo);
  else navigate(link.pathname + link.search);
});
