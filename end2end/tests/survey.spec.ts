// Public addresses here are only data; nothing connects to them.

import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { button, expect, test } from "../support/fixtures.ts";
import { selection } from "../support/places.ts";
import { SITE_ADDRESS, SITE_NAME } from "../support/site.ts";

test("files are chosen or dropped, published and undone", async ({ asOwner, server }) => {
  const page = await asOwner("/survey");
  await expect(button(page, "Sweep")).toBeEnabled();
  const buffer = Buffer.from("11.0.0.1 a.example\noops oops\n");
  await page
    .getByLabel("Drop files here")
    .setInputFiles({ name: "<b>hosts", mimeType: "text/plain", buffer });
  const job = page.getByRole("article", { name: "Import of <b>hosts" });
  await expect(job).toContainText("1 address and 1 name; 1 record skipped.");
  await expect(job).toContainText("Line 2:");

  const dataTransfer = await page.evaluateHandle(() => {
    const data = new DataTransfer();
    data.items.add(new File(["Dear reader"], "letter.txt"));
    return data;
  });
  await page.locator("main").dispatchEvent("drop", { dataTransfer });
  await expect(page.getByRole("article", { name: "letter.txt" })).toContainText("nmap XML");

  await button(page, "Publish").click();
  await expect(button(page, "Withdraw")).toBeVisible();
  await page.screenshot({ path: test.info().outputPath("survey.png"), fullPage: true });
  page.once("dialog", (dialog) => dialog.accept());
  await button(page, "Undo").click();
  await expect(page.getByRole("region", { name: "Sources" })).toContainText("Nothing yet");
  expect(await server.api("GET", "/addresses/11.0.0.1")).toMatchObject({ names: [] });
});

test("the well-known sites go to the commons in one click", async ({ asOwner, dns, visit }) => {
  dns.otherwise = (name) => `11.0.0.${name.length}`;
  const page = await asOwner("/survey");
  await button(page, "Add the 500 well-known sites").click();
  await expect(page.getByRole("article")).toContainText(/Found \d{3} of \d{3} names/);
  await expect((await visit("/table?sel=11.0.0.0/24")).getByRole("row")).not.toHaveCount(0);
});

test("a large sweep says what it takes, and can be paused", async ({ asOwner }) => {
  const page = await asOwner("/survey");
  await page.getByLabel("Range", { exact: true }).fill("10.0.0.0/8");
  const asked = page.waitForEvent("dialog").then(async (dialog) => {
    await dialog.accept();
    return dialog.message();
  });
  await button(page, "Sweep").click();
  expect(await asked).toContain("16,777,216 addresses");
  await expect(page.getByRole("article")).toContainText("Asked for");
  await button(page, "Pause").click();
  await expect(button(page, "Resume")).toBeVisible();
});

test("a block is surveyed and watched from the map", async ({ asOwner }) => {
  const page = await asOwner("/?sel=192.168.1.0/28");
  await button(page, "Survey this block").click();
  await expect(selection(page)).toContainText("Asked for 16 addresses");
  await page.screenshot({ path: test.info().outputPath("block.png") });
  await button(page, "Watch for new hosts").click();
  await expect(page.getByRole("main")).toContainText("Hosts in 192.168.1.0/28");
});

test("Chromium browses through the proxy", async ({ browser, server, site }) => {
  const probe = createServer();
  await once(probe.listen(0, "127.0.0.1"), "listening");
  const proxy = `127.0.0.1:${(probe.address() as AddressInfo).port}`;
  await once(probe.close(), "close");
  await server.stop();
  await server.start("--proxy-listen", proxy);

  const page = await browser.newPage({ proxy: { server: proxy } });
  const reply = await page.goto(site.set("/", "Shop", "Open"));
  expect(reply?.headers().via).toBe("1.1 cyberscape");
  await page.close();
  await expect
    .poll(() => server.api("GET", `/addresses/${SITE_ADDRESS}`))
    .toMatchObject({ names: [SITE_NAME] });
});
