// Every page, by night and by day, as axe sees it.

import { AxeBuilder } from "@axe-core/playwright";
import type { Page } from "@playwright/test";
import { button, expect, test } from "../support/fixtures.ts";
import { settled } from "../support/map.ts";
import { selection } from "../support/places.ts";

/** A new page belongs in this list. */
const PAGES = [
  "/survey",
  "/robot",
  "/watches",
  "/watches/changes",
  "/watches/new",
  "/watches/tags",
  "/watches/tags/news",
  "/watches/1",
  "/watches/1/edit",
  "/table",
  "/notes",
  "/notes/changes",
  "/notes/edit?title=Pier",
  "/notes/sharing",
  "/search?q=news",
  "/search?in=xml-ql",
  "/search/sources",
  "/search/peers",
  "/watches/subscribers",
  "/watches/notifications",
  "/watches/import",
  "/table?sel=11.0.0.0/24",
  "/look",
  "/account",
  "/status",
  "/login",
  "/join/unknown",
];

async function expectNoSeriousViolation(page: Page): Promise<void> {
  for (const daylight of [false, true]) {
    await page
      .locator("html")
      .evaluate((root, on) => root.classList.toggle("daylight", on), daylight);
    const axe = new AxeBuilder({ page }).setLegacyMode();
    const { violations } = await (daylight ? axe.withRules("color-contrast") : axe).analyze();
    const serious = violations.filter(
      ({ impact }) => impact === "serious" || impact === "critical",
    );
    const found = serious.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html}`));
    expect.soft(found, `${page.url()}, daylight ${daylight}`).toEqual([]);
  }
}

test("no page has a serious violation", async ({ server, site, asOwner }) => {
  await server.run("synthetic", "20");
  await server.api("POST", "/watches", {
    url: site.set("/", "News", "Nothing yet"),
    tags: ["news"],
  });
  const page = await asOwner("/?sel=11.0.0.7");
  await page.evaluate(() => localStorage.setItem("reduced-motion", "on"));
  await settled(page);
  await expect(selection(page)).toContainText(".example");
  await expectNoSeriousViolation(page);
  for (const dialog of ["Menu", "Share view"]) {
    await button(page, dialog).click();
    await expectNoSeriousViolation(page);
    await button(page, "Close").click();
  }
  for (const path of PAGES) {
    await page.goto(path);
    await expect(page.locator("html")).toHaveClass(/reduced-motion/);
    await expectNoSeriousViolation(page);
  }
});
