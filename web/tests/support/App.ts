import { expect, type Locator, type Page } from "@playwright/test";
import type { Activity, Search } from "../../src/api/types";
import { type Kind, LEFT, PER_KIND, type RIGHT } from "./scenes";

type Slab = typeof LEFT | typeof RIGHT;

/** The page as a user handles it. */
export class App {
  readonly viewer: Locator;
  readonly field: Locator;
  readonly chips: Locator;
  readonly hits: Locator;

  constructor(readonly page: Page) {
    this.viewer = page.getByRole("dialog", { name: "Photo viewer" });
    this.field = page.getByRole("combobox", { name: "Search", exact: true });
    this.chips = page.getByRole("list", { name: "Query" }).getByRole("listitem");
    this.hits = page.getByRole("region", { name: "Hits" }).locator(".hit");
  }

  async get<T>(path: string): Promise<T> {
    return (await (await this.page.request.get(path)).json()) as T;
  }

  async untilIdle() {
    await expect
      .poll(async () => (await this.get<Activity>("/api/activity")).state, { intervals: [50] })
      .toBe("idle");
  }

  async savedSearches() {
    return (await this.get<{ items: Search[] }>("/api/searches")).items;
  }

  button(name: string | RegExp, within: Locator | Page = this.page) {
    return within.getByRole("button", { name, exact: true });
  }

  link(name: string) {
    return this.page.getByRole("link", { name, exact: true });
  }

  heading(name: string | RegExp) {
    return this.page.getByRole("heading", { name });
  }

  async open(name: string) {
    await this.page.locator("main").getByRole("link", { name, exact: true }).click();
    await this.untilRegions();
  }

  async untilRegions() {
    await expect(this.viewer.locator(".frame")).toHaveAttribute("aria-busy", "false");
  }

  /** A point of the photo in the viewer, in the window's pixels. */
  async at([across, down]: readonly [number, number]): Promise<[number, number]> {
    const { x, y, width, height } = await this.boxOf(this.viewer.locator(".frame"));
    return [x + across * width, y + down * height];
  }

  async boxOf(element: Locator) {
    return element.evaluate((node) => node.getBoundingClientRect().toJSON() as DOMRect);
  }

  async click({ from }: Slab) {
    await this.page.mouse.click(...(await this.at(from)));
  }

  async drag({ from, to }: Slab) {
    await this.page.mouse.move(...(await this.at(from)));
    await this.page.mouse.down();
    await this.page.mouse.move(...(await this.at(to)), { steps: 3 });
    await this.page.mouse.up();
  }

  /** Searches for the left slab of a photo in the library's first rows. */
  async searchLeftOf(name: string) {
    await this.open(name);
    await this.click(LEFT);
    await expect(this.hits.first()).toBeVisible();
  }

  async type(text: string) {
    await this.field.fill(text);
    await this.field.press("Enter");
  }

  get query(): string {
    return new URL(this.page.url()).searchParams.get("q") ?? "";
  }

  /** The name and place of each photo that is in the window. */
  async inView() {
    return this.page.locator("main .photo-link").evaluateAll((links) =>
      links.flatMap((link) => {
        const { x, y, width, bottom } = link.getBoundingClientRect();
        return bottom > 0 && y < innerHeight ? [{ name: link.ariaLabel ?? "", x, y, width }] : [];
      }),
    );
  }

  /** Checks that the matches are the photos of these kinds, by their count and by those in view. */
  async expectKinds(kinds: Kind[]) {
    const strays = async () =>
      (await this.inView()).filter(({ name }) => !kinds.some((kind) => name.startsWith(kind)));
    await expect(this.viewer).toBeHidden();
    await expect(this.heading(new RegExp(`^${kinds.length * PER_KIND} matches`))).toBeVisible();
    await expect(this.hits.first()).toBeVisible();
    await expect.poll(strays).toEqual([]);
  }

  async nameKeyword(word: string) {
    await this.page.getByRole("textbox", { name: "Keyword" }).fill(word);
    await this.button("Save").click();
    await expect(this.page.getByRole("status")).toContainText(`Saved the keyword “${word}”`);
  }
}
