import { expect, test } from "./support/fixtures";

test("a search becomes a keyword, which completes, and can be renamed and removed", async ({ app, page }) => {
  await app.searchLeftOf("red-0.png");
  await app.button("Yes", app.hits.first()).click();
  await app.button("Save as keyword").click();
  await app.nameKeyword("red slab");

  await app.button("Clear search").click();
  await app.field.fill("sla");
  await expect(page.getByRole("option", { name: "red slab" })).toBeVisible();
  await app.field.press("ArrowDown");
  await app.field.press("Enter");
  await expect(app.chips).toContainText(["red slab"]);
  await app.expectKinds(["both", "red"]);

  await app.link("Explore").click();
  const shelf = page.getByRole("region", { name: "Keywords" });
  await shelf.getByLabel("Actions for red slab").click();
  await app.button("Rename").click();
  await page.getByRole("textbox", { name: "Keyword" }).fill("brick");
  await page.keyboard.press("Enter");
  await shelf.getByLabel("Actions for brick").click();
  await app.button("Remove").click();
  await app.button("Remove", page.getByRole("dialog")).click();
  await expect(shelf).toContainText("Save a search as a keyword");
});

test("a saved search can be resumed and forgotten", async ({ app, page }) => {
  await app.searchLeftOf("red-0.png");
  await app.button("Yes", app.hits.nth(3)).click();
  await expect(page.getByRole("img", { name: "1 yes" })).toBeVisible();
  await app.link("Explore").click();
  const shelf = page.getByRole("region", { name: "Saved searches" });
  await shelf.getByRole("link", { name: "1 yes · 0 no" }).click();
  await expect(app.button("Yes", app.hits.first())).toHaveAttribute("aria-pressed", "true");

  await page.goBack();
  await shelf.getByLabel("Actions for").click();
  await app.button("Forget").click();
  await app.button("Forget", page.getByRole("dialog")).click();
  await expect.poll(() => app.savedSearches()).toEqual([]);
});

for (const shelf of ["Things", "Scenes"]) {
  test(`a cluster of ${shelf} can be opened, named and added to the query`, async ({ app, page }) => {
    await app.searchLeftOf("red-0.png");
    await app.link("Explore").click();
    await page.getByRole("region", { name: shelf }).getByRole("listitem").getByRole("link").first().click();
    await expect(page.getByRole("navigation", { name: "Breadcrumbs" })).toContainText(shelf);
    await expect(app.hits.first()).toBeVisible();
    const id = page.url().split("/").at(-1) ?? "";

    await app.button("Name it").click();
    await app.nameKeyword("slabs");
    await app.button("Add to search").click();
    await expect(app.chips).toHaveCount(2);
    expect(app.query).toMatch(new RegExp(`^like:.* AND cluster:${id}$`));
  });
}

test("the region tree can be descended and climbed", async ({ app, page }) => {
  await page.goto("/explore/regions");
  await page
    .getByRole("link", { name: /\d clusters$/ })
    .first()
    .click();
  const within = page.getByRole("list", { name: "Clusters within" }).getByRole("link").first();
  await within.waitFor();
  const [parent, title] = [page.url(), await page.getByRole("heading", { level: 1 }).innerText()];
  await within.click();
  await expect(page).not.toHaveURL(parent);
  await app.link(title).click();
  await expect(page).toHaveURL(parent);
});
