import { expect, test } from "./support/fixtures";
import { LEFT, MARKUP } from "./support/scenes";

// Markup that was obeyed would also fail the test by its request for "x", or by its dialog.
test("file names and keywords with markup stay text", async ({ app, page }) => {
  await app.open(`${MARKUP}.png`);
  await app.button("Details").click();
  await expect(app.heading(`${MARKUP}.png`)).toBeVisible();
  await app.click(LEFT);

  await app.button("Save as keyword").click();
  await app.nameKeyword(MARKUP);
  await app.button("Clear search").click();
  await app.field.fill("<img");
  await page.getByRole("option", { name: MARKUP }).click();
  await expect(app.button(MARKUP)).toBeVisible();
  await expect(app.hits.first()).toBeVisible();
  await expect(page).toHaveTitle(`${MARKUP} · findspot`);

  await app.link("Explore").click();
  await expect(page.getByRole("region", { name: "Keywords" })).toContainText(MARKUP);
  await app.link("Status").click();
  await expect(page.getByRole("region", { name: "Skipped files" })).toContainText(`${MARKUP}.jpg`);
  await expect(page.locator("img[src=x]")).toHaveCount(0);
});
