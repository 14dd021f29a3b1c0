// Takes the manual's pictures, on the sample page, a site of its own and the synthetic world.

import { resolve } from "node:path";
import type { Page } from "@playwright/test";
import { button, expect, test } from "../support/fixtures.ts";
import { settled } from "../support/map.ts";
import { panel } from "../support/watches.ts";

async function picture(page: Page, name: string): Promise<void> {
  const path = resolve(import.meta.dirname, `../../docs/images/${name}.jpg`);
  await page.screenshot({ path, quality: 80 });
}

test("the manual's pictures", async ({ server, site, asOwner }) => {
  const edition = (price: number, stock: string): string =>
    site.set(
      "/",
      "Trail shoes",
      `<h1>Trail shoes</h1><p>${price} €, in sizes 38 to 46.</p><p>${stock}</p><a href="/care">Care</a> <a href="/returns">Returns</a>`,
    );
  site.set(
    "/care",
    "Caring for trail shoes",
    "Brush the shoes dry, and keep them from the heater.",
  );
  site.set("/returns", "Returns", "Unworn shoes can be sent back for 30 days.");
  const url = edition(129, "Sold out.");
  await server.api("POST", "/watches", { url });
  await server.api("POST", "/watches/1/check");
  edition(99, "In stock, and sent within a day.");
  await server.api("POST", "/watches/1/check");
  await server.api("POST", "/robot/crawls", { urls: [url], report: "search", query: "shoes" });
  await server.api("PUT", "/notes/198.41.0.4", {
    text: "One of the **root servers** of the DNS. See [[Landmarks]].",
  });

  const page = await asOwner("/");
  await expect(panel(page)).toContainText("In stock");
  await settled(page);
  await picture(page, "world");
  await page.setViewportSize({ width: 1100, height: 620 });
  for (const [name, path, text] of [
    ["watch", "/watches/1", "In stock"],
    ["robot", "/robot/1", "Done"],
    ["survey", "/survey", "Look up names"],
    ["note", "/notes/page?title=198.41.0.4", "root servers"],
    ["status", "/status", "on time"],
  ]) {
    await page.goto(path);
    await expect(page.getByRole("main")).toContainText(text);
    await picture(page, name);
  }
  await page.goto("/search");
  await page.getByLabel("Search for").fill("shoes");
  await button(page, "Search").click();
  await expect(page.getByRole("region", { name: "Results" })).toContainText("heater");
  await picture(page, "search");

  await server.run("synthetic", "20000");
  await page.setViewportSize({ width: 1280, height: 720 });
  await page.goto("/?sel=11.0.32.0/22");
  await settled(page);
  await picture(page, "town");
  await page.goto("/?sel=11.0.2.130");
  await settled(page);
  await button(page, "Clear selection").click();
  await button(page, "Walk").click();
  await settled(page);
  await picture(page, "street");
});
