import { button, expect, REFUSED, test } from "../support/fixtures.ts";

test("the printed link signs the owner in once, and a password works from then on", async ({
  server,
  visit,
  expectedErrors,
}) => {
  await expect.poll(() => server.output).toContain("/login/");
  const link = /http\S+\/login\/\w+/.exec(server.output)[0];
  const page = await visit(link);
  await expect((await visit(link)).getByText("was used already")).toBeVisible();

  await page.getByRole("link", { name: "Account" }).click();
  await page.getByLabel("New password").fill("a long password");
  await button(page, "Set password").click();
  await expect(page.getByText("Password saved")).toBeVisible();

  expectedErrors.push(REFUSED, /WebSocket/);
  await server.stop();
  await server.start();
  await page.reload();
  await button(page, "Sign out").click();
  await page.getByRole("link", { name: "Sign in" }).first().click();
  expect(server.output).not.toContain("/login/");

  await page.getByLabel("Name").fill("owner");
  await page.getByLabel("Password").fill("not the password");
  await button(page, "Sign in").click();
  await expect(page.getByRole("alert")).toContainText("do not match");
  await page.getByLabel("Password").fill("a long password");
  await button(page, "Sign in").click();
  await expect(page.getByRole("link", { name: "Account" })).toHaveText("owner");
});

test("a token works until it is revoked", async ({ owner, server }) => {
  await owner.goto("/account");
  await owner.getByLabel("What the token is for").fill("<b>backup</b>");
  await button(owner, "Make token").click();
  const token = await owner.getByLabel("New token").inputValue();
  expect(await server.api("GET", "/account", undefined, token)).toMatchObject({ role: "owner" });

  const row = owner.getByRole("listitem").filter({ hasText: "<b>backup</b>" });
  await row.getByRole("button", { name: "Revoke" }).click();
  await expect(row).toBeHidden();
  await expect(server.api("GET", "/account", undefined, token)).rejects.toThrow("401");
});

test("the owner reads the status, and a member deletes their account", async ({
  asOwner,
  server,
  visit,
  expectedErrors,
}) => {
  expectedErrors.push(/WebSocket/);
  const member = await visit("/healthz");
  await server.run("token", "--user", "member");
  await member.request.get(await server.run("login", "--user", "member"), { maxRedirects: 0 });
  await member.goto("/account");
  const download = member.waitForEvent("download");
  await member.getByRole("link", { name: "Export my account" }).click();
  expect((await download).suggestedFilename()).toBe("cyberscape-account.zip");

  const owner = await asOwner("/account");
  await owner.getByRole("link", { name: "Server status" }).click();
  await expect(owner.locator(".facts")).toContainText("Accounts2");
  member.once("dialog", (dialog) => dialog.accept());
  await button(member, "Delete my account").click();
  await expect(member.getByRole("link", { name: "Sign in" }).first()).toBeVisible();
  await owner.reload();
  await expect(owner.locator(".facts")).toContainText("Accounts1");
});

test("signing in leads back to the page that was asked for", async ({
  asOwner,
  visit,
  expectedErrors,
}) => {
  expectedErrors.push(REFUSED);
  const owner = await asOwner("/account");
  await owner.getByLabel("New password").fill("a long password");
  await button(owner, "Set password").click();
  await expect(owner.getByText("Password saved")).toBeVisible();

  const page = await visit("/watches/7?version=3");
  await page.getByRole("main").getByRole("link", { name: "Sign in" }).click();
  await page.getByLabel("Name").fill("owner");
  await page.getByLabel("Password").fill("a long password");
  await button(page, "Sign in").click();
  await expect(page.getByRole("link", { name: "See your watches" })).toBeVisible();
  expect(page.url()).toContain("/watches/7?version=3");
});
