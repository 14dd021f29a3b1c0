import { readFileSync } from "node:fs";
import { button, expect, test } from "../support/fixtures.ts";

test("words find a watched page and its place on the map", async ({ server, site, asOwner }) => {
  await server.api("POST", "/watches", {
    url: site.set("/", "Shop", "Trail shoes &lt;b&gt;"),
    paused: true,
  });
  await server.api("POST", "/watches/1/check");
  const page = await asOwner("/search");
  await page.getByLabel("Search for").fill("shoes trail");
  await button(page, "Search").click();
  await expect(page.locator("mark")).toHaveText(["Trail", "shoes"]);
  await page.reload();
  await expect(page.getByRole("region", { name: "Results" })).toContainText("shoes <b>");
  await page.getByRole("link", { name: "Show on map" }).click();
  await expect(page.getByRole("heading", { name: "127.0.4.4" })).toBeVisible();
});

test("a file is queried in XML-QL, with faults marked, and the answer downloaded and watched", async ({
  asOwner,
  site,
}) => {
  const page = await asOwner("/search/peers");
  await page.getByLabel("Peer's name").fill("not a peer");
  await page.getByLabel("Address").fill(site.set("/", "", ""));
  await page.getByLabel("Token from that server").fill("t");
  await button(page, "Add peer").click();
  await expect(button(page, "Remove")).toBeVisible();
  await page.getByRole("link", { name: "Sources", exact: true }).click();
  const buffer = Buffer.from("item;count\nboots;3\nsocks;12\n");
  await page
    .getByLabel("XML, JSON or CSV file")
    .setInputFiles({ name: "stock.csv", mimeType: "text/csv", buffer });
  await button(page, "Add file").click();
  await expect(page.getByText("stock.csv")).toBeVisible();

  await page.goto("/search?in=xml-ql");
  await page.getByText("stock.csv").click();
  await expect(page.getByRole("group", { name: "Documents" })).toContainText("<count>");
  const editor = page.getByLabel("XML-QL query");
  const query =
    'WHERE <row><item>$i</><count>$c</></> IN "stock.csv"\nORDER-BY $c DESCENDING CONSTRUCT <has n=$c> $x </>';
  await editor.fill(query);
  await button(page, "Search").click();
  await expect(page.getByRole("alert")).toContainText("Line 2, column 45");
  await expect(editor).toBeFocused();
  await page.keyboard.type("$i");
  await page.getByLabel("Ask peers too").check();
  await button(page, "Search").click();
  await expect(page.getByRole("cell")).toHaveText(["12", "socks", "3", "boots"]);
  await expect(page.getByText("This answer is partial")).toBeVisible();
  await expect(page.getByRole("region", { name: "Who answered" })).toContainText("404");

  const download = page.waitForEvent("download");
  await button(page, "Download XML").click();
  expect(readFileSync(await (await download).path(), "utf8")).toContain('<has n="12">socks</has>');
  await button(page, "Watch this search").click();
  await expect(page.getByText("The answer is partial")).toBeVisible();
});
