import { text } from "node:stream/consumers";
import { expect, test } from "./support/fixtures";
import { RIGHT } from "./support/scenes";

test("chips switch between AND, OR and NOT, and Back undoes each step", async ({ app, page }) => {
  await app.searchLeftOf("both-0.png");
  await app.link("Open both-0.png").click();
  await app.untilRegions();
  await page.keyboard.down("Shift");
  await app.click(RIGHT);
  await page.keyboard.up("Shift");
  await app.expectKinds(["both"]);

  const operator = app.chips.nth(1).getByRole("combobox");
  await operator.selectOption("NOT");
  await app.expectKinds(["red"]);
  await operator.selectOption("OR");
  await app.expectKinds(["red", "blue", "both"]);

  await page.goBack();
  await expect(operator).toHaveValue("NOT");
  await app.expectKinds(["red"]);
  await app.button(/^Remove/, app.chips.first()).click();
  await expect(app.chips).toHaveCount(1);
  expect(app.query).toMatch(/^NOT like:/);
});

test("typed terms become chips that can be edited", async ({ app, page }) => {
  await app.searchLeftOf("red-0.png");
  await app.type("name:both*");
  await app.expectKinds(["both"]);
  await app.button("named both*").click();
  await page.getByRole("combobox", { name: "Edit term" }).fill("name:red*");
  await page.keyboard.press("Enter");
  await app.expectKinds(["red"]);
  await page.reload();
  await expect(app.chips).toHaveCount(2);
});

test("a syntax error is shown at its place, and the text stays", async ({ app, page, expectedErrors }) => {
  expectedErrors.push(/status of 4(00|22)/);
  await app.searchLeftOf("red-0.png");
  await app.type("name:🙂 (after:2020");
  await expect(page.getByRole("alert")).toContainText("never closed");
  await expect(page.getByRole("alert").locator("mark")).toHaveText("(");
  await expect(app.field).toHaveValue("name:🙂 (after:2020");

  await app.type("a dog");
  await expect(app.heading("This library searches by example")).toBeVisible();
});

test("a line ends the matches, which can be cropped and exported", async ({ app, page }) => {
  await app.searchLeftOf("red-0.png");
  await app.type("after:2024-02");
  await expect(app.hits).toHaveCount(12);
  await expect(page.getByText("Matches end here")).toBeVisible();
  await app.button("Show more").click();
  await expect.poll(() => app.hits.count()).toBeGreaterThan(12);

  await app.button("Crop").click();
  await page.reload();
  const { width, height } = await app.boxOf(app.hits.first());
  expect(width).toBeCloseTo(height, -0.5);

  for (const [format, lines] of [
    ["List of paths", 12],
    ["CSV for a spreadsheet", 13],
    ["COCO labels for training", 1],
  ] as const) {
    await page.getByLabel("Export").click();
    const download = page.waitForEvent("download");
    await app.link(format).click();
    const content = await text(await (await download).createReadStream());
    expect(content.trim().split("\n")).toHaveLength(lines);
    expect(content).toContain("both-1.png");
  }
});

test("without a match, the nearest photos are offered", async ({ app }) => {
  await app.searchLeftOf("red-0.png");
  await app.type("name:blue*");
  await expect(app.heading("No match")).toBeVisible();
  await expect(app.link("blue-0.png")).toBeVisible();
});
