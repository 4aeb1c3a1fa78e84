import { signal } from "@preact/signals";
import { api, body } from "../api/client";
import type { Photo } from "../api/types";

const PAGE = 250;

export interface Month {
  month: string;
  start: number;
  end: number;
}

const pagesOf = (start: number, end: number) => {
  const first = Math.floor(start / PAGE);
  return Array.from({ length: Math.ceil(end / PAGE) - first }, (_, at) => first + at);
};

/** The library's photos, newest first, as of one moment. They are fetched a page at a time. */
export class Listing {
  months: Month[] = [];
  total = 0;
  /** Counts the pages that have come. */
  readonly arrivals = signal(0);
  private readonly pages = new Map<number, Photo[]>();
  private readonly requests = new Map<number, Promise<Photo[]>>();

  static async fetch(): Promise<Listing> {
    const listing = new Listing();
    const [{ items }] = await Promise.all([body(api.GET("/api/timeline")), listing.page(0)]);
    listing.months = items.map(({ month, count }) => ({
      month,
      start: listing.total,
      end: (listing.total += count),
    }));
    return listing;
  }

  /** The photos in a range, if all have come. */
  slice(start: number, end: number): Photo[] | undefined {
    const pages = pagesOf(start, end).map((number) => this.pages.get(number));
    if (!pages.every((page) => page !== undefined)) return undefined;
    return pages.flat().slice(start % PAGE, (start % PAGE) + end - start);
  }

  async load(start: number, end: number) {
    await Promise.all(
      pagesOf(Math.max(0, start), Math.min(end, this.total)).map((number) => this.page(number)),
    );
  }

  monthOf(photo: Photo): Month | undefined {
    return this.months.find(({ month }) => photo.date.startsWith(month));
  }

  /** A photo's position, found by bisecting its month. */
  async locate(photo: Photo): Promise<number | undefined> {
    const month = this.monthOf(photo);
    let numbers = month ? pagesOf(month.start, month.end) : [];
    for (let number; (number = numbers[(numbers.length - 1) >> 1]) !== undefined;) {
      const tried = number;
      const page = await this.page(tried);
      const at = page.findIndex(({ id }) => id === photo.id);
      if (at >= 0) return tried * PAGE + at;
      const [newest = "", oldest = ""] = [page[0]?.date, page.at(-1)?.date];
      numbers = numbers.filter((other) =>
        other < tried ? photo.date >= newest : other > tried && photo.date <= oldest,
      );
    }
    return undefined;
  }

  private page(number: number): Promise<Photo[]> {
    const request = this.requests.get(number) ?? this.fetchPage(number);
    this.requests.set(number, request);
    return request;
  }

  private async fetchPage(number: number): Promise<Photo[]> {
    try {
      const query = { offset: number * PAGE, limit: PAGE };
      const { items } = await body(api.GET("/api/photos", { params: { query } }));
      this.pages.set(number, items);
      this.arrivals.value++;
      return items;
    } catch (error) {
      this.requests.delete(number);
      throw error;
    }
  }
}
