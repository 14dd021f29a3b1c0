// Life on the map: walking, other people, tours, saved views, the look, and the map as data.

import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import type { Download, Page } from "@playwright/test";
import { PNG } from "pngjs";
import { button, expect, REFUSED, test } from "../support/fixtures.ts";
import { settled, shares } from "../support/map.ts";
import { goTo, hydrated, selection } from "../support/places.ts";

/** In the middle of the synthetic world's first town. */
const HOST = "11.0.2.130";
const SMALL = { viewport: { width: 900, height: 560 }, reducedMotion: "reduce" } as const;

interface Exported {
  items: { kind: string; address: string; hits: number }[];
}

async function download(page: Page, role: "button" | "link", name: string): Promise<Download> {
  const started = page.waitForEvent("download");
  await page.getByRole(role, { name, exact: true }).click();
  return started;
}

test.beforeEach(({ server }) => server.run("synthetic", "1024"));

test("a walker wears a path, is seen and followed, and is stopped by a wall", async ({
  server,
  visit,
}) => {
  const walker = await visit(`/?sel=${HOST}`, SMALL);
  await settled(walker);
  await button(walker, "Walk").click();
  const start = await settled(walker);
  await expect(walker.locator(".map-label.door").first()).toHaveText(/^11\.0\./);
  await walker.keyboard.down("w");
  await walker.waitForURL(
    (url) => Number(url.searchParams.get("at")?.split(",")[1]) < start.y - 1.5,
  );
  await walker.keyboard.up("w");
  const kinds = async (): Promise<string[]> =>
    (await server.api<Exported>("GET", "/export?range=11.0.0.0/20&format=json")).items.map(
      (item) => item.kind,
    );
  await expect.poll(kinds).toEqual(expect.arrayContaining(["street", "intersection"]));

  const other = await visit(`/?at=${start.x},${start.y - 1},8,0,0`, SMALL);
  await settled(other);
  const [amber] = await shares(other, 200, (red, green, blue) => red > green && red > blue * 2);
  expect(amber).toBeGreaterThan(0.002);
  await expect(other.locator(".figure")).toHaveText(/^Guest \d+$/);
  await other.getByLabel("Follow a visitor").selectOption({ index: 1 });

  // Half a lot to the side, the way north is barred by a building.
  await walker.evaluate(
    (at) => {
      history.pushState(null, "", `/?at=${at}`);
      dispatchEvent(new PopStateEvent("popstate"));
    },
    `${start.x + 0.5},${start.y},0.01,0,90`,
  );
  await expect(selection(walker)).toBeHidden();
  await walker.keyboard.down("w");
  await expect(selection(walker)).toContainText(".example");
  await walker.keyboard.up("w");
  const stopped = await settled(walker);
  expect(start.y - stopped.y).toBeLessThan(0.2);
  await expect.poll(async () => (await settled(other)).x).toBe(stopped.x);
});

test("a recorded tour plays for a guest, and from a file with no server", async ({
  server,
  asOwner,
  visit,
  browser,
  expectedErrors,
}) => {
  const owner = await asOwner(`/?sel=${HOST}`);
  await owner.setViewportSize(SMALL.viewport);
  await settled(owner);
  await button(owner, "Menu").click();
  await button(owner, "Make a tour").click();
  for (const [place, caption] of [
    [HOST, "<b>First</b>"],
    ["11.0.1.7", "Second"],
  ]) {
    await goTo(owner, place);
    await expect(selection(owner)).toContainText(place);
    await settled(owner);
    await owner.getByLabel("Caption").fill(caption);
    await button(owner, "Add stop").click();
  }
  await owner.getByLabel("Title").fill("Two houses");
  await button(owner, "Save tour").click();
  await expect(owner.getByLabel("Link to the tour")).toHaveValue(/tour=/);
  const link = await owner.getByLabel("Link to the tour").inputValue();
  await owner.close();

  const guest = await visit(link, SMALL);
  await expect(guest.locator("meta[property='og:title']")).toHaveAttribute("content", "Two houses");
  await expect(guest.getByRole("region", { name: "Tour" })).toContainText("<b>First</b>");
  await expect(guest.getByRole("region", { name: "Tour" })).toContainText("Second");
  await settled(guest);
  await button(guest, "Share view").click();
  const picture = PNG.sync.read(
    readFileSync(await (await download(guest, "button", "Save as PNG")).path()),
  );
  expect([picture.width, new Set(picture.data).size > 200]).toEqual([900, true]);
  const file = test.info().outputPath("saved.html");
  await (await download(guest, "link", "Save as HTML file")).saveAs(file);
  await guest.close();
  expectedErrors.push(/WebSocket/);
  await server.stop();

  const offline = await browser.newPage({ ...SMALL, offline: true });
  const errors: string[] = [];
  offline.on("console", (message) => message.type() === "error" && errors.push(message.text()));
  offline.on("pageerror", (error) => errors.push(error.message));
  await offline.goto(pathToFileURL(file).href);
  await button(offline, "Leave the tour").click();
  await offline.getByLabel("Go to").fill("11.0.1.9");
  await offline.keyboard.press("Enter");
  await expect(selection(offline)).toContainText("265.town0.example");
  await settled(offline);
  expect((await shares(offline, 200, (_, green) => green > 170))[0]).toBeGreaterThan(0.03);
  await button(offline, "Internet").click();
  await expect(offline.locator(".map-label", { hasText: "Multicast" })).toBeVisible();
  await offline.close();
  expect(errors).toEqual([]);
});

test("a path is recorded, and bookmarks lead back", async ({ asOwner }) => {
  const page = await asOwner(`/?sel=${HOST}`);
  await page.setViewportSize(SMALL.viewport);
  const start = await settled(page);
  await button(page, "Menu").click();
  await page.getByLabel("Name of the bookmark").fill("Home");
  await button(page, "Bookmark").click();
  await expect(button(page, "Home")).toBeVisible();
  await button(page, "Make a tour").click();
  await button(page, "Record my path").click();
  await goTo(page, "11.0.1.7");
  await expect(selection(page)).toContainText("11.0.1.7");
  const end = await settled(page);
  await button(page, "Stop recording").click();
  await expect(page.getByRole("region", { name: "New tour" })).toContainText(/\d path points/);
  await page.getByLabel("Title").fill("Errand");
  await button(page, "Save tour").click();
  await expect(page.getByLabel("Link to the tour")).toHaveValue(/tour=/);
  await button(page, "Close the recorder").click();

  await button(page, "Menu").click();
  await button(page, "Home").click();
  await expect.poll(async () => (await settled(page)).x).toBeCloseTo(start.x, 1);
  await button(page, "Menu").click();
  await button(page, "Errand").click();
  await expect.poll(async () => (await settled(page)).x).toBeCloseTo(end.x, 1);
});

test("a phone walks by its pad, and low bandwidth fetches less of the same view", async ({
  visit,
}) => {
  const phone = { ...SMALL, viewport: { width: 390, height: 700 }, hasTouch: true, isMobile: true };
  const page = await visit(`/?sel=${HOST}`, phone);
  await settled(page);
  await button(page, "Clear selection").tap();
  await button(page, "Walk").tap();
  const start = await settled(page);
  const pad = await button(page, "Step forward").boundingBox();
  const screen = await page.context().newCDPSession(page);
  await screen.send("Input.dispatchTouchEvent", {
    type: "touchStart",
    touchPoints: [{ x: pad.x + 9, y: pad.y + 9 }],
  });
  await page.waitForURL((url) => Number(url.searchParams.get("at")?.split(",")[1]) < start.y - 0.5);
  await screen.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
  await page.screenshot({ path: test.info().outputPath("pad.png") });

  const tilesOfAView = async (): Promise<number> => {
    await page.goto("/?sel=11.0.0.0/16");
    await settled(page);
    await expect(selection(page)).toContainText("1,024 hosts");
    return page.evaluate(
      () =>
        performance.getEntriesByType("resource").filter(({ name }) => name.includes("/tiles/"))
          .length,
    );
  };
  const usual = await tilesOfAView();
  await button(page, "Menu").tap();
  await page.getByLabel("Low bandwidth").check();
  expect(await tilesOfAView()).toBeLessThan(usual);
});

test("a theme is remembered, and the owner's edits reach open maps unless refused", async ({
  asOwner,
  visit,
  site,
  expectedErrors,
}) => {
  expectedErrors.push(REFUSED);
  const guest = await visit(`/?sel=${HOST}`, SMALL);
  await hydrated(guest);
  await button(guest, "Menu").click();
  await guest.getByLabel("Theme").selectOption("Day");
  await guest.reload();
  await settled(guest);
  await expect(guest.locator("html")).toHaveClass("daylight");
  expect((await shares(guest, 400, (_, __, blue) => blue > 120))[0]).toBeGreaterThan(0.7);

  const owner = await asOwner("/look");
  await expect(button(owner, "Save")).toBeEnabled();
  await owner.getByLabel("Hits on a building").fill("5 3");
  await button(owner, "Save").click();
  await expect(owner.getByRole("alert")).toHaveText(/must rise, but 3 follows 5/);
  await owner.getByLabel("Hits on a building").fill("5 77");
  await button(owner, "Save").click();
  await expect(guest.locator(".map-legend")).toContainText("0 to 77+");

  const buffer = Buffer.from("11.0.0.0\t11.0.255.255\t64500\tZZ\tNewer Network\n");
  await owner
    .getByLabel("From a file")
    .setInputFiles({ name: "routes.tsv", mimeType: "text/plain", buffer });
  await button(owner, "Load routes").click();
  await expect(guest.locator(".map-network")).toHaveText("Newer Network");

  await owner.getByLabel("From a file").setInputFiles([]);
  const table = site.serve("/routes.csv", "11.0.0.0,11.0.255.255,64501,Fetched Network\n");
  await owner.getByLabel("Or from an address").fill(table);
  await button(owner, "Load routes").click();
  await expect(guest.locator(".map-network")).toHaveText("Fetched Network");
});

test("the table view pages through a range, and exports what the command does", async ({
  server,
  visit,
}) => {
  const page = await visit("/table?sel=11.0.0.0/22");
  await expect(page.locator(".facts")).toContainText("1,024 hosts");
  const csv = readFileSync(await (await download(page, "link", "CSV")).path(), "utf8");
  expect(csv.trim()).toBe(await server.run("export", "11.0.0.0/22", "--format", "csv"));
  expect(csv.trim().split("\r\n")).toHaveLength(1025);
  await page.getByRole("link", { name: "Next page" }).click();
  await page.getByRole("link", { name: "11.0.0.100", exact: true }).click();
  await expect(page.locator(".names")).toContainText("100.town0.example");
});
