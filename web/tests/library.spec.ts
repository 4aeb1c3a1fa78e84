import { expect, test } from "./support/fixtures";
import { save, scene } from "./support/scenes";

test("lays photos out by month, and draws only those near the window", async ({ app, page }) => {
  await expect(app.heading("April 2024")).toBeVisible();
  const { width, height } = await app.boxOf(app.link("red-0.png"));
  expect(width / height).toBeCloseTo(4 / 3, 1);
  await expect(app.link("red-15.png")).toHaveCount(0);

  const scrubber = page.getByRole("slider", { name: "Date" });
  await scrubber.click({ position: { x: 20, y: (await app.boxOf(scrubber)).height - 2 } });
  await expect(app.link("red-15.png")).toBeInViewport();
  await expect(app.link("red-0.png")).toHaveCount(0);
});

test("Back returns through the viewer to the same place", async ({ app, page }) => {
  await app.link("red-0.png").waitFor();
  await page.mouse.wheel(0, 1200);
  await expect(app.link("red-6.png")).toBeInViewport({ ratio: 1 });
  const before = await app.inView();
  await app.searchLeftOf("red-6.png");

  await page.goBack();
  await expect(app.viewer).toContainText("red-6.png");
  await page.goBack();
  await expect(app.viewer).toBeHidden();
  await expect.poll(() => app.inView()).toEqual(before);
  await expect(app.link("red-6.png")).toBeFocused();
});

test("new photos do not move those in view", async ({ app, page, inbox }) => {
  await app.link("red-0.png").waitFor();
  const atTop = await app.inView();
  save(inbox, "new.png", scene("blue", 2, 3), new Date(2025, 0, 5));
  await app.button("Show 1 new photo").waitFor();
  expect(await app.inView()).toEqual(atTop);
  await app.button("Show 1 new photo").click();
  await expect(app.link("new.png")).toBeInViewport();

  await page.mouse.wheel(0, 1500);
  await expect(app.link("new.png")).toHaveCount(0);
  const height = () => page.evaluate(() => document.body.scrollHeight);
  const [below, heightBefore] = [await app.inView(), await height()];
  save(inbox, "newer.png", scene("blue", 3, 3), new Date(2025, 5, 5));
  await expect.poll(height).toBeGreaterThan(heightBefore);
  expect(await app.inView()).toEqual(below);
});

test.describe("an empty library", () => {
  test.use({ isEmpty: true });

  test("says what to run, and fills in by itself", async ({ app, page, inbox }) => {
    await expect(page.getByText("findspot serve ~/Pictures")).toBeVisible();
    save(inbox, "first.png", scene("red", 0), new Date(2025, 0, 5));
    await expect(app.link("first.png")).toBeVisible();
  });
});

test("says when the server is gone, and recovers", async ({ app, page, expectedErrors }) => {
  expectedErrors.push(/ERR_FAILED/);
  await page.route("**/api/**", (route) => route.abort());
  await app.link("Status").click();
  await expect(app.heading("No connection")).toBeVisible();
  await expect(page.getByText("Is it still running?")).toBeVisible();
  await page.unrouteAll();
  await expect(app.heading("Up to date")).toBeVisible();
});

test("remembers the theme", async ({ app, page }) => {
  await app.button("Theme: system").click();
  await page.reload();
  await expect(page.locator("html")).toHaveCSS("color-scheme", "dark");
});
