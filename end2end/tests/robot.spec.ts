import { AxeBuilder } from "@axe-core/playwright";
import { button, expect, REFUSED, test } from "../support/fixtures.ts";

test("a novice searches a site, and then charts it", async ({ asOwner, site, expectedErrors }) => {
  expectedErrors.push(REFUSED);
  const start = site.set("/", "Home", "<a href=/a>A</a> <a href=/gone>B</a> <img src=/logo.png>");
  site.set("/a", "Plums &lt;b>", "We sell ripe plums by the crate.");
  const typed = "</textarea>&amp;";
  const page = await asOwner(`/robot?url=${encodeURIComponent(typed)}`);
  await expect(page.getByLabel("Start from", { exact: true })).toHaveValue(typed);
  await page.getByLabel("Start from", { exact: true }).fill(start);
  await page.getByLabel("Job", { exact: true }).selectOption("Keyword search");
  await page.getByLabel("Query").fill("plums or");
  await button(page, "Start").click();
  await expect(page.getByRole("alert")).toContainText("Line 1, column 9");
  await page.getByLabel("Query").fill("plums");
  await button(page, "Start").click();

  const results = page.getByRole("region", { name: "Results" });
  await expect(results.getByRole("link", { name: "Plums <b>" })).toBeVisible();
  await expect(results).toContainText("ripe plums by the crate");
  await expect(results).toContainText("404 Not Found");
  await expect(page.getByRole("article")).toContainText("Done");

  await page.getByRole("link", { name: "Change and run again" }).click();
  await expect(page.getByLabel("Query")).toHaveValue("plums");
  await page.getByLabel("Query").fill("");
  await page.getByLabel("Job", { exact: true }).selectOption("Site statistics");
  await button(page, "Start").click();
  await expect(page.getByRole("heading", { name: "Pages by status" })).toBeVisible();
  await expect(page.getByRole("article")).toContainText("Done");
  await expect(results.getByRole("link", { name: "Home" })).toBeVisible();
  await page.screenshot({ path: test.info().outputPath("results.png"), fullPage: true });
  const { violations } = await new AxeBuilder({ page }).setLegacyMode().analyze();
  expect(violations.filter(({ impact }) => impact === "serious")).toEqual([]);
});

test("a saved script asks its owner, and carries on", async ({ asOwner, site }) => {
  const start = site.set("/", "Home", "<a href=/cellar>cellar</a>");
  site.set("/cellar", "Cellar", "Dark");
  const page = await asOwner(`/robot?url=${encodeURIComponent(start)}`);
  await expect(button(page, "Start")).toBeEnabled();
  await page.getByText("Script", { exact: true }).click();
  await page.getByLabel("Rhai script").fill('fn follow(page, link) { ask("Go on?") == "yes" }');
  await page.getByText("Save and schedule").click();
  await page.getByLabel("Save as").fill("Careful");
  await page.getByLabel("Run again").selectOption("Every day");
  await button(page, "Start").click();

  await page.getByRole("region", { name: "Go on?" }).getByLabel("Your answer").fill("yes");
  await page.screenshot({ path: test.info().outputPath("question.png") });
  await button(page, "Answer").click();
  await expect(page.getByRole("link", { name: "Cellar", exact: true })).toBeVisible();
  await expect(page.getByRole("region", { name: "Go on?" })).toBeHidden();

  await page.getByRole("link", { name: "Robot", exact: true }).click();
  await expect(page.getByRole("region", { name: "Saved jobs" })).toContainText("Next run in 23 h");
  await page.getByRole("link", { name: "Careful" }).click();
  await expect(page.getByLabel("Rhai script")).toHaveValue(/Go on/);
  await page.getByText("Limits, bookmarks and peers").click();
  await page.screenshot({ path: test.info().outputPath("form.png"), fullPage: true });
});

test("a building's panel leads to the robot, which also starts from bookmarks", async ({
  owner,
  site,
  server,
}) => {
  const url = site.set("/kept", "Kept for later", "Some words.");
  await server.api("POST", "/watches", { url, paused: true });
  await server.api("POST", "/watches/1/check");
  await owner.goto("/?sel=127.0.4.4");
  await owner.getByRole("link", { name: "Send the robot" }).click();
  const starts = owner.getByLabel("Start from", { exact: true });
  await expect(starts).toHaveValue(/shop\.test/);
  await starts.fill("");
  await owner.getByText("Limits, bookmarks and peers").click();
  await owner.getByLabel("Also start from a bookmark file").setInputFiles({
    name: "bookmarks.html",
    mimeType: "text/html",
    buffer: Buffer.from(
      `<!DOCTYPE NETSCAPE-Bookmark-file-1><DL><DT><A HREF="${url}">Kept</A></DL>`,
    ),
  });
  await button(owner, "Start").click();
  const results = owner.getByRole("region", { name: "Results" });
  await expect(results.getByRole("link", { name: "Kept for later" })).toBeVisible();
});
