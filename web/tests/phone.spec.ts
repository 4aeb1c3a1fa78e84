import type { Page } from "@playwright/test";
import { expect, test } from "./support/fixtures";
import { LEFT, RIGHT } from "./support/scenes";

const WIDTH = 390;

test.use({ viewport: { width: WIDTH, height: 844 }, hasTouch: true, isMobile: true });

type Spot = [x: number, y: number];

/** Moves each finger from its first spot to its second. */
async function stroke(page: Page, ...fingers: [Spot, Spot][]) {
  const device = await page.context().newCDPSession(page);
  const at = (end: 0 | 1) => fingers.map((spots, id) => ({ id, x: spots[end][0], y: spots[end][1] }));
  await device.send("Input.dispatchTouchEvent", { type: "touchStart", touchPoints: at(0) });
  await device.send("Input.dispatchTouchEvent", { type: "touchMove", touchPoints: at(1) });
  await device.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
}

test("tap a thing, find it and judge it, with nothing wider than the screen", async ({ app, page }) => {
  const expectFit = async () =>
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(WIDTH);
  await app.open("both-0.png");
  await page.touchscreen.tap(...(await app.at(LEFT.from)));
  await app.button("Find this").tap();
  await app.expectKinds(["both", "red"]);
  await app.button("Yes", app.hits.first()).tap();
  await expect(app.button("Undo")).toBeInViewport({ ratio: 1 });
  await expectFit();

  await app.link("Explore").tap();
  await page.locator(".card a").first().tap();
  await expect(app.button("Name it")).toBeVisible();
  await expectFit();

  for (const [name, heading] of [
    ["Explore", "Things"],
    ["Status", "Folders"],
    ["Library", "April 2024"],
  ] as const) {
    await page.getByRole("navigation", { name: "Main" }).getByRole("link", { name }).tap();
    await expect(app.heading(heading)).toBeVisible();
    await expectFit();
  }
});

test("swipe, pinch and draw a box", async ({ app, page }) => {
  await app.open("red-0.png");
  await stroke(page, [
    [300, 400],
    [100, 400],
  ]);
  await expect(app.viewer).toContainText("blue-0.png");

  await stroke(
    page,
    [
      [170, 400],
      [145, 400],
    ],
    [
      [220, 400],
      [245, 400],
    ],
  );
  await expect
    .poll(async () => (await app.boxOf(app.viewer.locator(".frame"))).width)
    .toBeCloseTo(2 * WIDTH, 0);
  await stroke(page, [
    [350, 400],
    [100, 400],
  ]);

  await app.button("Box").click();
  await stroke(page, [await app.at(RIGHT.from), await app.at(RIGHT.to)]);
  await app.button("Find this").click();
  await app.expectKinds(["blue", "both"]);
});
