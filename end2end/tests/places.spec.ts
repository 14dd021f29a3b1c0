// Public addresses here are only answers of the test's DNS server; nothing connects to them.

import { button, expect, test } from "../support/fixtures.ts";
import { goTo, goToBox, hydrated, selection } from "../support/places.ts";

test("a guest goes to an address, its network and a range", async ({ visit }) => {
  const page = await visit("/");
  await goTo(page, " 198.41.0.4 ");
  await expect(selection(page).getByRole("heading", { level: 2 })).toHaveText("198.41.0.4");
  await expect(selection(page)).toContainText("a.root-servers.net");
  await expect(page).toHaveURL(/sel=198\.41\.0\.4/);

  await selection(page)
    .getByRole("button", { name: /\(AS\d+\)/ })
    .click();
  await expect(selection(page)).toContainText("Largest ranges");

  await goTo(page, "10.1.2.3/8");
  await expect(selection(page)).toContainText("10.0.0.0/8");
  await expect(selection(page)).toContainText("Private use (RFC 1918)");
  await button(page, "Clear selection").click();
  await expect(selection(page)).toBeHidden();
});

test("suggestions are chosen by keyboard or pointer", async ({ visit }) => {
  const page = await visit("/");
  await hydrated(page);
  await page.keyboard.press("/");
  await expect(goToBox(page)).toBeFocused();
  await goToBox(page).fill("root-serv");
  const options = page.getByRole("option");
  await expect(options.first()).toContainText("a.root-servers.net");
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("ArrowDown");
  await expect(options.nth(1)).toHaveAttribute("aria-selected", "true");
  await page.keyboard.press("Enter");
  await expect(selection(page)).toContainText("b.root-servers.net");
  await expect(options).toHaveCount(0);

  await goToBox(page).fill("cloudflare");
  await options.filter({ hasText: "AS13335" }).click();
  await expect(selection(page).getByRole("heading", { level: 2 })).toHaveText("AS13335");
});

test("a mistake is explained and what was typed stays", async ({ visit, dns }) => {
  dns.names.set("shop.example", "11.2.3.4");
  const page = await visit("/");
  for (const [typed, reason] of [
    ["300.1.1.1", "from 0 to 255"],
    ["shop.example", "Sign in to look it up"],
    ["<b>zq</b>", "matches “<b>zq</b>”"],
  ]) {
    await goTo(page, typed);
    await expect(page.getByRole("search").getByRole("alert")).toContainText(reason);
    await expect(goToBox(page)).toHaveValue(typed);
  }
});

test("a place is published, withdrawn and forgotten, live", async ({ owner, visit, dns }) => {
  dns.names.set("shop.example", "11.2.3.4");
  await goTo(owner, "https://shop.example/basket");
  await expect(owner.getByRole("link", { name: "Open site" })).toHaveAttribute(
    "href",
    "https://shop.example/",
  );
  const guest = await visit("/?sel=11.2.3.4");
  await expect(selection(guest)).toContainText("An empty lot");

  await button(owner, "Publish to the commons").click();
  await expect(selection(guest)).toContainText("shop.example");
  await expect(button(guest, "Withdraw")).toBeHidden();
  await button(owner, "Withdraw").click();
  await expect(selection(guest)).toContainText("An empty lot");

  owner.once("dialog", (question) => question.accept());
  await button(owner, "Forget").click();
  await expect(selection(owner)).toContainText("An empty lot");
});

test("the API serves tiles and addresses as far as the caller may see", async ({ server, dns }) => {
  dns.names.set("shop.example", "11.2.3.4");
  await server.api("POST", "/destinations", { text: "shop.example" });
  const get = (path: string, headers = {}) => fetch(`${server.url}/api/v1${path}`, { headers });
  expect(await server.api("GET", "/addresses/11.2.3.4")).toMatchObject({
    ip: "11.2.3.4",
    names: ["shop.example"],
    hits: 0,
    network: { asn: expect.any(Number), name: expect.any(String), range: expect.any(String) },
  });
  expect(await (await get("/addresses/11.2.3.4")).json()).toMatchObject({ names: [] });
  expect(await (await get("/addresses/10.0.0.1")).json()).toMatchObject({ network: null });

  const base = await get("/tiles/base/11.0.0.0/8", { authorization: "Bearer unknown" });
  const again = await get("/tiles/base/11.0.0.0/8", { "if-none-match": base.headers.get("etag") });
  expect([base.status, again.status]).toEqual([200, 304]);
  for (const [path, status] of Object.entries({
    "/tiles/commons/11.2.0.0/16": 200,
    "/tiles/mine/0.0.0.0/0": 401,
    "/tiles/base/11.0.0.0/9": 404,
    "/tiles/base/11.0.0.1/8": 404,
    "/addresses/shop.example": 400,
  })) {
    expect((await get(path)).status, path).toBe(status);
  }
});
