import { rmSync } from "node:fs";
import { expect, test } from "./support/fixtures";
import { PHOTOS, save, scene } from "./support/scenes";

test("shows counts, pages through skipped files, and marks an offline folder", async ({
  app,
  page,
  inbox,
}) => {
  await app.link("Status").click();
  const photos = page.getByRole("definition").first();
  await expect(photos).toHaveText(`${PHOTOS}`);

  const date = new Date(2020, 0, 1);
  save(inbox, "new.png", scene("blue", 2, 3), date);
  for (let at = 0; at < 24; at++) save(inbox, `cut-${at}.png`, scene("red", 0).subarray(0, 41 + at), date);
  await app.button("Rescan").click();
  await expect(photos).toHaveText(`${PHOTOS + 1}`);
  const skipped = page.getByRole("region", { name: "Skipped files" });
  await expect(skipped).toContainText("1–20 of 25");
  await expect(skipped.locator("small").first()).toHaveText(/\w+/);
  await app.button("Next page").click();
  await expect(skipped.getByRole("listitem")).toHaveCount(5);

  rmSync(inbox, { recursive: true });
  await app.button("Rescan").click();
  await expect(
    page.getByRole("listitem").filter({ hasText: inbox, has: page.getByText("Offline") }),
  ).toBeVisible();
});
