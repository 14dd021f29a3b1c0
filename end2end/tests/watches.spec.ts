import type { Route } from "@playwright/test";
import { button, expect, REFUSED, test } from "../support/fixtures.ts";

test("the form previews a picked part, and refuses a bad rule where it was typed", async ({
  site,
  asOwner,
  expectedErrors,
}) => {
  expectedErrors.push(REFUSED);
  const body = `<nav>Menu</nav><div class="offer"><p>Price 5</p></div><script>parent.broken()</script>`;
  const url = site.set("/", "Shop", body);
  const page = await asOwner(`/watches/new?url=${encodeURIComponent(url)}`);
  await button(page, "Pick a part").click();
  await page.frameLocator(".picker").getByText("Price 5").click();
  await button(page, "Wider").click();
  await button(page, "Watch this part").click();
  await expect(page.getByLabel("CSS selector")).toHaveValue("div.offer");
  await expect(page.locator(".page-text")).toHaveText("Price 5");

  await page.getByLabel("XPath", { exact: true }).fill("//p[");
  await button(page, "Save").click();
  await expect(page.getByLabel("XPath", { exact: true })).toBeFocused();
  await expect(page.getByRole("alert")).toContainText("at character");
  await page.getByLabel("XPath", { exact: true }).clear();
  await button(page, "Save").click();
  await expect(page.getByRole("region", { name: "What changed" })).toContainText("Price 5");
});

test("a part of a diff is ignored after seeing what that would have silenced", async ({
  server,
  site,
  asOwner,
}) => {
  const check = async (price: number, queue: number) => {
    site.set("/", "Shop", `<p>Price ${price}</p><p>Open daily</p><p>Queue position ${queue}</p>`);
    return (await server.api<{ outcome: string }>("POST", "/watches/1/check")).outcome;
  };
  await server.api("POST", "/watches", { url: site.set("/", "Shop", ""), paused: true });
  for (const [price, queue] of [
    [5, 1],
    [4, 2],
    [4, 3],
  ])
    await check(price, queue);

  const page = await asOwner("/watches/1");
  await page.getByLabel("Layout").selectOption("Side by side");
  await button(page, "Compare").last().click();
  await expect(page.locator(".side-by-side del")).toHaveText(["5", "1"]);
  await button(page, "Ignore this").last().click();
  await expect(page.getByRole("dialog")).toContainText("silenced 1 and still reported 1");
  await button(page, "Add this rule").click();
  await expect(page.getByRole("dialog")).toBeHidden();
  expect([await check(4, 4), await check(4, 5), await check(3, 6)]).toEqual([
    "baseline",
    "unchanged",
    "changed",
  ]);

  await page.goto("/watches/changes");
  await expect(button(page, "Mark all read")).toBeEnabled();
  await page.getByLabel("Search what changed").fill("price 3");
  await expect(page.getByRole("listitem")).toHaveCount(1);
  await page.getByRole("link", { name: "Shop" }).click();
  await expect(page.getByRole("link", { name: "Watches 2 unread" })).toBeVisible();
});

test("a page that needs scripts offers a browser, and shows screenshots", async ({
  server,
  site,
  asOwner,
}) => {
  const app = (words: string) =>
    site.set("/", "App", `<div id="root"></div><script>root.innerText = "${words}"</script>`);
  await server.api("POST", "/watches", { url: app("Sold out") });
  const page = await asOwner("/watches/1");
  await button(page, "Use a browser").click();
  await expect(page.locator(".page-text")).toContainText("Sold out");
  app("In stock");
  await button(page, "Check now").click();
  await expect(page.locator("ins")).toHaveText("In stock");
  for (const name of ["Before", "After"]) {
    await expect(page.getByRole("img", { name })).toHaveJSProperty("naturalWidth", 1280);
  }
});

test("many watches are filtered, tagged and given the tag's settings", async ({
  server,
  site,
  asOwner,
}) => {
  for (const title of ["Red 50% shoes", "Red hats", "Blue hats"]) {
    await server.api("POST", "/watches", { url: site.set("/", "", ""), title, paused: true });
  }
  const page = await asOwner("/watches");
  await page.getByLabel("Filter by title").fill("red");
  await page.getByLabel("Select all 2").check();
  await page.getByLabel("Tag or interval").fill("red & rare");
  await button(page, "Apply").click();
  await expect(page.locator(".tag")).toHaveCount(2);
  await page.getByLabel("Filter by title").fill("50%");
  await expect(page.getByRole("listitem")).toHaveCount(1);

  await page.getByRole("link", { name: "Tags" }).click();
  await page.getByRole("link", { name: "Settings" }).click();
  await page.getByLabel("Check every").fill("90 s");
  await button(page, "Save").click();
  await page.getByRole("link", { name: "2 watches" }).click();
  await expect(page.getByText("Select all 2")).toBeVisible();
  const { items } = await server.api<{ items: { interval_seconds: number }[] }>("GET", "/watches");
  expect(items.map((watch) => watch.interval_seconds)).toEqual([300, 90, 90]);
});

test("a wait that lasts is shown", async ({ asOwner }) => {
  const page = await asOwner("/watches/changes");
  const held: Route[] = [];
  await page.route("**/api/list_changes", (route) => void held.push(route));
  await page.getByLabel("Search what changed").fill("price");
  await expect(page.locator(".wait-line")).toBeVisible();
  await expect.poll(() => held.length).toBe(1);
  await held[0].continue();
  await expect(page.locator(".wait-line")).toBeHidden();
});
