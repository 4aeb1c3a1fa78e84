import { signal } from "@preact/signals";
import { ApiError } from "../api/client";
import type { Hit } from "../api/types";

export const PAGE = 100;

interface Page {
  hits: Hit[];
  has_more: boolean;
}

export const withStack = (hit: Hit): Hit[] => [hit, ...hit.stack];

/** `added` without the photos that `shown` has. Rankings can differ in which photo leads a stack. */
export function unseen(shown: Hit[], added: Hit[]): Hit[] {
  const seen = new Set(shown.flatMap(withStack).map(({ photo }) => photo.id));
  return added.flatMap((hit) => {
    const [first, ...stack] = withStack(hit).filter(({ photo }) => !seen.has(photo.id));
    return first ? [{ ...first, stack }] : [];
  });
}

/** Hits that are fetched a page at a time. */
export abstract class HitList<P extends Page = Page> {
  readonly hits = signal<Hit[] | undefined>(undefined);
  readonly hasMore = signal(true);
  readonly error = signal<ApiError | undefined>(undefined);
  /** The photos whose stacks are open. */
  readonly opened = signal<ReadonlySet<string>>(new Set());
  private offset = 0;
  private request?: Promise<P>;

  protected abstract fetch(offset: number): Promise<P>;

  async loadMore() {
    if (this.request || !this.hasMore.peek()) return;
    const request = (this.request = this.fetch(this.offset));
    const outcome = await request.catch((error: unknown) => ApiError.from(error));
    if (this.request !== request) return;
    if (outcome instanceof ApiError) {
      this.request = undefined;
      this.error.value = outcome;
    } else {
      this.accept(this.hits.peek() ?? [], outcome, this.offset);
    }
  }

  toggleStack({ photo }: Hit) {
    const opened = new Set(this.opened.peek());
    if (!opened.delete(photo.id)) opened.add(photo.id);
    this.opened.value = opened;
  }

  /** Shows `kept` and then the page, and drops any other page that is on its way. */
  protected accept(kept: Hit[], page: P, offset: number) {
    this.request = undefined;
    this.offset = offset + page.hits.length;
    this.error.value = undefined;
    this.hasMore.value = page.has_more;
    this.hits.value = [...kept, ...unseen(kept, page.hits)];
  }
}
