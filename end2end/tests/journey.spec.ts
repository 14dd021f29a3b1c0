import { button, expect, REFUSED, test } from "../support/fixtures.ts";
import { type Colour, settled, shares } from "../support/map.ts";
import { SITE_ADDRESS } from "../support/site.ts";
import { panel, submitAddress, watch } from "../support/watches.ts";

const amber: Colour = (red, green, blue) => red > 200 && green > 110 && blue < red - 50;

test("a change arrives live, lights its building, and one click flies there", async ({
  owner,
  site,
  server,
}) => {
  const url = site.set("/shoes", "Trail shoes", "<p>Price €129 · Sold out</p>");
  await watch(owner, url.replace("http://", ""));
  await panel(owner).getByRole("button", { name: "Trail shoes" }).click();
  await expect(owner).toHaveURL(new RegExp(`sel=${SITE_ADDRESS}`));
  await settled(owner);
  const [amberBefore] = await shares(owner, 300, amber);
  await owner.goto("/");
  const world = await settled(owner);

  site.set("/shoes", "Trail shoes", "<p>Price €99 · &lt;i&gt;In stock</p>");
  await server.api("POST", "/watches/check");
  await expect(panel(owner).locator("del").first()).toContainText("129");
  await expect(panel(owner).locator("ins").last()).toContainText("<i>In stock");
  await expect(owner.getByRole("link", { name: "Watches 1 unread" })).toBeVisible();

  await owner.locator(".map-label.beacon").click();
  await expect(owner).toHaveURL(new RegExp(`sel=${SITE_ADDRESS}`));
  await expect.poll(async () => (await settled(owner)).distance).toBeLessThan(world.distance / 100);
  const [amberAfter] = await shares(owner, 300, amber);
  expect(amberAfter).toBeGreaterThan(amberBefore + 0.001);

  await button(owner, "Mark read").click();
  await expect(owner.locator(".map-label.beacon")).toHaveCount(0);
  await expect(owner.getByRole("link", { name: "Watches", exact: true })).toBeVisible();
});

test("a page misses nothing while offline or while the server is killed", async ({
  owner,
  site,
  server,
  expectedErrors,
}) => {
  expectedErrors.push(/WebSocket|ERR_INTERNET_DISCONNECTED|ERR_CONNECTION/);
  await watch(owner, site.set("/", "Agenda", "first"));
  await settled(owner);
  await owner.context().setOffline(true);
  site.set("/", "Agenda", "second");
  await server.api("POST", "/watches/1/check");
  await expect(owner.getByText("Reconnecting")).toBeVisible();
  await server.stop("SIGKILL");
  await server.start();
  await owner.context().setOffline(false);

  await expect(panel(owner).locator("ins")).toHaveText("second");
  await expect(owner.getByRole("link", { name: "Watches 1 unread" })).toBeVisible();
  await expect(owner.getByText("Reconnecting")).toBeHidden();
});

test("a watch can be checked, edited, paused and removed, and says why it fails", async ({
  owner,
  site,
}) => {
  await watch(owner, site.set("/", "Agenda", "<p>Meeting on Monday</p>"));
  await panel(owner).getByRole("link", { name: "History" }).click();
  site.set("/", "Agenda", "<p>Meeting on Friday</p>");
  await button(owner, "Check now").click();
  await expect(owner.getByRole("region", { name: "What changed" }).locator("ins")).toHaveText(
    "Friday",
  );

  await owner.getByRole("link", { name: "Edit" }).click();
  await owner.getByLabel("Title").fill("Council");
  await owner.getByLabel("Check every").fill("2 h");
  await button(owner, "Save").click();
  await expect(owner.getByRole("heading", { name: "Council" })).toBeVisible();
  // Loading again shows what was stored, and ends the previews that are still on their way.
  await owner.reload();

  await button(owner, "Pause").click();
  await expect(owner.getByText("Paused.")).toBeVisible();
  site.set("/", "Agenda", "Gone", 404);
  await button(owner, "Check now").click();
  await expect(owner.getByText("The server answered 404")).toBeVisible();
  await owner.reload();

  owner.once("dialog", (dialog) => dialog.accept());
  await button(owner, "Remove").click();
  await expect(button(owner, "Try the sample page")).toBeVisible();
});

test("an invited member has watches of their own, starting from the sample", async ({
  owner,
  site,
  visit,
  expectedErrors,
}) => {
  expectedErrors.push(REFUSED);
  const url = site.set("/", "Private plans", "Nothing yet");
  await watch(owner, url);
  await owner.getByRole("link", { name: "Account" }).click();
  await owner.getByLabel("Who the invitation is for").fill("A colleague");
  await button(owner, "Invite").click();

  const member = await visit(await owner.getByLabel("Invitation link").inputValue());
  await member.getByLabel("Name").fill("colleague");
  await member.getByLabel("Password").fill("a long password");
  await button(member, "Join").click();
  await button(member, "Try the sample page").click();

  for (const [address, cause] of [
    [url, "loopback"],
    ["ftp://shop.test/", "ftp"],
    ["two words", "space"],
  ]) {
    await submitAddress(member, address);
    await expect(panel(member).getByRole("alert")).toContainText(cause);
    await expect(member.getByRole("textbox", { name: "Page address" })).toHaveValue(address);
  }
  await expect(panel(member).locator("ins").first()).toBeVisible({ timeout: 60_000 });
  await expect(member.locator("body")).not.toContainText("Private plans");
  await owner.goto("/watches");
  await expect(owner.getByRole("listitem")).toHaveText([/Private plans/]);
});

test("without WebGL, everything but the map works", async ({ server, site, visit }) => {
  const page = await visit("/healthz");
  await page.addInitScript(() => {
    HTMLCanvasElement.prototype.getContext = () => null;
  });
  await page.goto(await server.run("login"));
  await expect(page.getByText("WebGL")).toBeVisible();
  await watch(page, site.set("/", "Agenda", "first"));
  site.set("/", "Agenda", "second");
  await server.api("POST", "/watches/1/check");
  await expect(panel(page).locator("ins")).toHaveText("second");
});

test("without its database, the server shows the base map and says what is missing", async ({
  server,
  visit,
  expectedErrors,
}) => {
  expectedErrors.push(/503/);
  await server.stop();
  await server.start("--database-url", `postgres://localhost/none?host=${server.data}`);
  const page = await visit("/");
  await expect(page.getByText("so watches, places and signing in are missing")).toBeVisible();
  const lit: Colour = (red, green, blue) => red + green + blue > 150;
  await expect.poll(async () => (await shares(page, 300, lit))[0]).toBeGreaterThan(0.3);
});
