import { batch, signal } from "@preact/signals";
import { api, body } from "../api/client";
import type { Hit, Judgement, Results } from "../api/types";
import { HitList, PAGE, withStack } from "./HitList";
import { post } from "./outbox";

const MAX_LIMIT = 500;
/** With fewer matches than this, the hits after them are shown unasked. */
const FEW_MATCHES = 12;

type Marks = [photo: string, judgement: Judgement | null][];

/** One visit to a search: its hits, the user's judgements, and the saved search that holds them. */
export class Session extends HitList<Results> {
  /** The server's last answer. */
  readonly latest = signal<Results | undefined>(undefined);
  readonly searchId = signal<number | undefined>(undefined);
  readonly judgements = signal<ReadonlyMap<string, Judgement | null>>(new Map());
  /** How many hits lie above the line where matches end, once that is known. */
  readonly line = signal<number | undefined>(undefined);
  readonly showsRest = signal(false);
  /** The first page of a ranking that differs from the hits which were held in place. */
  readonly newOrder = signal<Results | undefined>(undefined);
  /** How many hits reach down to the bottom of the window. */
  inView = 0;
  /** For each round of this visit, what it replaced. */
  private readonly rounds = signal<Marks[]>([]);

  constructor(
    readonly query: string,
    readonly noMemory: boolean,
    searchId?: number,
  ) {
    super();
    this.searchId.value = searchId;
  }

  get canUndo(): boolean {
    const search = this.latest.value?.search;
    return this.rounds.value.length > 0 || (search !== undefined && search.yes + search.no > 0);
  }

  judgementOf({ photo }: Hit): Judgement | null {
    return this.judgements.value.get(photo.id) ?? null;
  }

  /** Gives a judgement, or withdraws it if the hit has it already. A folded stack is judged as one. */
  toggle(hit: Hit, wanted: Judgement) {
    const covered = this.opened.peek().has(hit.photo.id) ? [hit] : withStack(hit);
    const judgement = this.judgementOf(hit) === wanted ? null : wanted;
    const judgements = covered.map(({ photo }) => ({ photo: photo.id, judgement }));
    const roundsBefore = this.rounds.peek();
    const replaced = this.mark(judgements.map(({ photo }) => [photo, judgement]));
    this.rounds.value = [...roundsBefore, replaced];
    post({
      send: async () => {
        const params = await this.roundParams();
        this.rerank(await body(api.POST("/api/searches/{id}/judgements", { params, body: { judgements } })));
      },
      takeBack: () => this.restore(replaced, roundsBefore),
    });
  }

  undo() {
    if (!this.canUndo) return;
    const roundsBefore = this.rounds.peek();
    const round = roundsBefore.at(-1);
    const replaced = this.mark(round ?? []);
    this.rounds.value = roundsBefore.slice(0, -1);
    post({
      send: async () => {
        const results = await body(api.POST("/api/searches/{id}/undo", { params: await this.roundParams() }));
        if (round) this.rerank(results);
        // Only the server knows what a round from an earlier visit changed.
        else this.restart(results);
      },
      takeBack: () => this.restore(replaced, roundsBefore),
    });
  }

  showNewOrder() {
    const results = this.newOrder.peek();
    if (!results) return;
    this.inView = 0;
    this.showsRest.value = false;
    this.accept([], results, 0);
  }

  /** The saved search's id. It is created on first use. */
  async save(): Promise<number> {
    const request = { query: this.query, no_memory: this.noMemory };
    return (this.searchId.value ??= (await body(api.POST("/api/searches", { body: request }))).id);
  }

  protected fetch(offset: number): Promise<Results> {
    const [id, query] = [this.searchId.peek(), { offset, limit: PAGE }];
    return body(
      id === undefined
        ? api.GET("/api/search", { params: { query: { ...query, q: this.query, no_memory: this.noMemory } } })
        : api.GET("/api/searches/{id}/hits", { params: { path: { id }, query } }),
    );
  }

  protected override accept(kept: Hit[], results: Results, offset: number) {
    batch(() => {
      super.accept(kept, results, offset);
      const hits = this.hits.peek() ?? [];
      const line = this.line.peek();
      if (line === undefined || line > kept.length || kept.length === 0) {
        const end = hits.findIndex((hit, at) => at >= kept.length && !hit.is_match);
        this.line.value = end >= 0 ? end : results.has_more ? undefined : hits.length;
        if (end >= 0 && end < FEW_MATCHES) this.showsRest.value = true;
      }
      if (offset === 0) {
        const isSame = kept.every((hit, at) => hit.photo.id === results.hits[at]?.photo.id);
        const matches = results.hits.filter((hit) => hit.is_match).length;
        const hasLineMoved = line !== undefined && line <= kept.length && kept.length > 0 && line !== matches;
        this.newOrder.value = isSame && !hasLineMoved ? undefined : results;
      }
      // What the user has just judged is newer than what the server says.
      const stored = results.hits
        .flatMap(withStack)
        .flatMap(({ photo, judgement }): Marks => (judgement ? [[photo.id, judgement]] : []));
      this.judgements.value = new Map([...stored, ...this.judgements.peek()]);
      this.latest.value = results;
    });
  }

  private rerank(results: Results) {
    // The last row in view depends on the hit after it too.
    this.accept(this.hits.peek()?.slice(0, this.inView + 1) ?? [], results, 0);
  }

  private restart(results: Results) {
    this.judgements.value = new Map();
    this.accept([], results, 0);
  }

  private async roundParams() {
    return { path: { id: await this.save() }, query: { limit: Math.min(MAX_LIMIT, this.inView + PAGE) } };
  }

  /** Returns the marks that were there before. */
  private mark(marks: Marks): Marks {
    const before = this.judgements.peek();
    this.judgements.value = new Map([...before, ...marks]);
    return marks.map(([photo]) => [photo, before.get(photo) ?? null]);
  }

  private restore(marks: Marks, rounds: Marks[]) {
    this.mark(marks);
    this.rounds.value = rounds;
  }
}
