import { writeFileSync } from "node:fs";
import { button, expect, test } from "../support/fixtures.ts";

test("a note is written, clashes with another edit, and is reverted", async ({
  server,
  asOwner,
}) => {
  const page = await asOwner("/notes/edit?title=8.8.8.8");
  const text = page.getByRole("textbox", { name: "Text" });
  await expect(page.getByText("This server's members can read this.")).toBeVisible();
  await text.fill("Built in **1899**. See [[Pier]].");
  await button(page, "Preview").click();
  await expect(page.getByRole("region", { name: "Preview" }).locator("strong")).toHaveText("1899");
  await button(page, "Save").click();
  await page.getByRole("link", { name: "Pier" }).click();
  await page.getByRole("link", { name: "8.8.8.8" }).click();

  await page.getByRole("link", { name: "Edit", exact: true }).click();
  await text.fill("Built in 1900.");
  await server.api("PUT", "/notes/8.8.8.8", { text: "Built in 1901." });
  await button(page, "Save").click();
  await expect(page.getByRole("article")).toContainText(/1900[\s\S]*1901|1901[\s\S]*1900/);

  await page.getByRole("link", { name: "History" }).click();
  await expect(button(page, "Changes")).toHaveCount(3);
  await button(page, "Changes").last().click();
  await button(page, "Revert to this version").click();
  await expect(button(page, "Changes")).toHaveCount(4);

  await page.getByRole("link", { name: "Sharing and sync" }).click();
  await button(page, "Let guests read").click();
  await expect(button(page, "Hide notes from guests")).toBeVisible();
  await page.getByRole("link", { name: "All notes" }).click();
  await page.getByRole("link", { name: "8.8.8.8" }).click();
  await page.getByRole("link", { name: "Show on map" }).click();
  await expect(page.getByRole("region", { name: "Selection" }).locator("strong")).toHaveText(
    "1899",
  );
});

test("notes on a name and a range are marked, and shown in the panel", async ({
  server,
  asOwner,
}) => {
  const hosts = test.info().outputPath("hosts");
  writeFileSync(hosts, "11.0.0.6 bakery.example\n");
  await server.run("import", hosts);
  await server.api("PUT", "/notes/bakery.example", { text: "The bakery." });
  await server.api("PUT", "/notes/11.0.0.0/24", { text: "The old town." });
  const page = await asOwner("/?sel=11.0.0.6");
  await expect(page.getByRole("region", { name: "Selection" })).toContainText("The bakery.");
  await page.goto("/?sel=11.0.0.0/28");
  await expect(page.locator(".map-label", { hasText: "Note on 11.0.0.0/24" })).toBeVisible();
  await expect(page.locator(".map-label", { hasText: "Note on bakery.example" })).toBeVisible();
});
