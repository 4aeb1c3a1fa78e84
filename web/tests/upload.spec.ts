import type { Page } from "@playwright/test";
import { expect, test } from "./support/fixtures";
import { RIGHT, scene } from "./support/scenes";

const outsider = scene("blue", 1, 4);

async function pick(page: Page, buffer: Buffer) {
  const chooser = page.waitForEvent("filechooser");
  await page.getByRole("button", { name: "Search with a photo" }).click();
  await (await chooser).setFiles({ name: "mine.png", mimeType: "image/png", buffer });
}

function hand(page: Page, way: "drop" | "paste") {
  return page.evaluate(
    ({ way, bytes }) => {
      const data = new DataTransfer();
      data.items.add(new File([new Uint8Array(bytes)], "mine.png", { type: "image/png" }));
      const init = { bubbles: true, dataTransfer: data, clipboardData: data };
      document.body.dispatchEvent(way === "drop" ? new DragEvent(way, init) : new ClipboardEvent(way, init));
    },
    { way, bytes: [...outsider] },
  );
}

for (const way of ["pick", "drop", "paste"] as const) {
  test(`${way} a photo, and point in it`, async ({ app, page }) => {
    await app.link("red-0.png").waitFor();
    await (way === "pick" ? pick(page, outsider) : hand(page, way));
    await expect(app.viewer).toContainText("Your photo");
    await app.drag(RIGHT);
    await app.expectKinds(["blue", "both"]);
  });
}

test("search by all of an upload", async ({ app, page }) => {
  await pick(page, outsider);
  await app.button("Whole photo").click();
  await expect(app.hits.first().getByRole("link")).toHaveAccessibleName("blue-1.png");
});

test("a file that is no photo is refused", async ({ app, page, expectedErrors }) => {
  expectedErrors.push(/status of 422/);
  await pick(page, Buffer.from("plain words"));
  await expect(page.getByRole("alert")).toBeVisible();
  await expect(app.viewer).toBeHidden();
});
