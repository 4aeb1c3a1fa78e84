import type { App } from "./support/App";
import { expect, test } from "./support/fixtures";

const expectSaved = (app: App, yes: number, no: number) =>
  expect.poll(() => app.savedSearches()).toMatchObject([{ yes, no }]);

test("judging moves nothing in view, and can be undone", async ({ app, page }) => {
  await app.searchLeftOf("red-0.png");
  const before = await app.inView();
  const [first, third] = [app.hits.nth(0), app.hits.nth(2)];
  await app.button("No", first).click();
  await app.button("Yes", third).click();
  await expect(page.getByRole("img", { name: "1 yes" })).toBeVisible();
  await expect(page).toHaveURL(/search=\d+/);
  await expectSaved(app, 1, 1);
  expect(await app.inView()).toEqual(before);

  await page.keyboard.press("Control+z");
  await expect(app.button("Yes", third)).toHaveAttribute("aria-pressed", "false");
  await expectSaved(app, 0, 1);

  await app.button("Show the new order").click();
  await expect.poll(async () => (await app.inView()).map(({ name }) => name)).not.toContain(before[0]?.name);

  await page.reload();
  await app.button("Undo").click();
  await expectSaved(app, 0, 0);
});

test("rapid judgements reach one saved search, in order", async ({ app, page }) => {
  await app.searchLeftOf("red-0.png");
  let answer: () => void = () => undefined;
  const held = new Promise<void>((resolve) => (answer = resolve));
  await page.route("**/api/searches", (route) => held.then(() => route.continue()));
  for (const key of ["ArrowRight", "y", "y", "n", "y", "u", "n", "ArrowLeft", "y"])
    await page.keyboard.press(key);
  answer();
  await expect(page.getByRole("img", { name: "3 yes" })).toBeVisible();
  await expectSaved(app, 3, 1);
  await expect(app.button("No", app.hits.nth(2))).toHaveAttribute("aria-pressed", "true");
});

test("a judgement that fails says so, and can be sent again or dropped", async ({
  app,
  page,
  expectedErrors,
}) => {
  expectedErrors.push(/ERR_FAILED/);
  await app.searchLeftOf("red-0.png");
  await page.route("**/judgements?*", (route) => route.abort());
  await app.button("No", app.hits.nth(1)).click();
  await app.button("Discard").click();
  await expect(app.button("No", app.hits.nth(1))).toHaveAttribute("aria-pressed", "false");

  await app.button("Yes", app.hits.nth(0)).click();
  await app.button("Yes", app.hits.nth(1)).click();
  await expect(page.getByRole("alert")).toContainText("2 judgements not saved");
  await page.unrouteAll();
  await app.button("Try again").click();
  await expectSaved(app, 2, 0);
  await expect(page.getByRole("alert")).toBeHidden();
});

test("a folded stack is judged as one, and an open one photo by photo", async ({ app, page }) => {
  await app.searchLeftOf("yellow-0.png");
  const stack = app.hits.filter({ has: app.button("Stack of 3") });
  await app.button("Yes", stack).click();
  await expectSaved(app, 3, 0);
  await app.button("Stack of 3").click();
  await app.button("No", page.locator(".stacked").last()).click();
  await expectSaved(app, 2, 1);
});

test("the viewer shows a match and takes a judgement, which a later search remembers", async ({
  app,
  page,
}) => {
  await app.searchLeftOf("red-0.png");
  await app.hits.nth(1).getByRole("link").click();
  await expect(app.viewer.locator(".match .edge")).toBeVisible();
  for (const key of ["y", "ArrowRight", "y"]) await page.keyboard.press(key);
  await expectSaved(app, 2, 0);
  await page.keyboard.press("Escape");
  await expect(page).toHaveURL(/search=\d+$/);

  await app.link("Library").click();
  await app.searchLeftOf("red-1.png");
  await expect(page.getByText("1 earlier search")).toBeVisible();
  await page.getByRole("switch").click();
  await expect(page.getByText("Not using earlier searches")).toBeVisible();
});
