import { expect, test } from "./support/fixtures";
import { LEFT, RIGHT } from "./support/scenes";

test("a dragged box searches", async ({ app }) => {
  await app.open("both-0.png");
  await app.drag(RIGHT);
  await app.expectKinds(["blue", "both"]);
  expect(app.query).toMatch(/^like:id:\w{16}@0\.67\d?,0\.45\d?,0\.83\d?,0\.55\d?$/);
});

test("a region lights up under the mouse, and a click searches for it", async ({ app, page }) => {
  await app.open("both-0.png");
  await page.mouse.move(...(await app.at(LEFT.from)));
  const lit = await app.boxOf(app.viewer.locator(".pointed .edge"));
  expect(lit.right).toBeLessThan((await app.at(RIGHT.from))[0]);

  await app.click(LEFT);
  await app.expectKinds(["both", "red"]);
  expect(app.query).toMatch(/^like:id:\w{16}#\d+$/);
  await expect(app.hits.first().locator(".edge")).toBeVisible();
});

test("Shift collects parts, and adds them to the query", async ({ app, page }) => {
  await app.open("both-0.png");
  await page.keyboard.down("Shift");
  await app.click(LEFT);
  await app.drag(RIGHT);
  await page.keyboard.up("Shift");
  await app.expectKinds(["both"]);
  await expect(app.chips).toHaveCount(2);
});

test("keys move, zoom, point and close", async ({ app, page }) => {
  const press = async (...keys: string[]) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  await app.link("red-0.png").focus();
  await press("ArrowRight", "Enter");
  await expect(app.viewer).toContainText("blue-0.png");
  await press("ArrowRight");
  await expect(app.viewer).toContainText("both-0.png");

  const width = async () => (await app.boxOf(app.viewer.locator(".frame"))).width;
  const fitted = await width();
  await press("+");
  await expect.poll(width).toBeCloseTo(fitted * 1.5, 0);
  await press("0", "Escape");
  await expect(app.link("both-0.png")).toBeFocused();

  await press("Enter");
  await app.untilRegions();
  await press("r");
  await expect(app.viewer).toContainText("Region 1.");
  await press("Escape", "b", "ArrowRight", "Shift+ArrowDown", "Enter");
  await expect(page).toHaveURL(/search/);
  expect(app.query).toMatch(/@0\.325,0\.3,0\.725,0\.725$/);
});

test("a photo has an address, details and an original", async ({ app, page }) => {
  await app.open("red-0.png");
  await page.reload();
  await app.button("Details").click();
  await expect(app.viewer).toContainText("20 April 2024");
  await expect(app.viewer).toContainText(/photos.red-0\.png/);
  const download = page.waitForEvent("download");
  await app.link("Download the original").click();
  expect((await download).suggestedFilename()).toBe("red-0.png");

  await app.button("Next photo").click();
  await expect(app.viewer).toContainText("blue-0.png");
  await app.button("Close").click();
  await expect(page).toHaveURL("/");
});
