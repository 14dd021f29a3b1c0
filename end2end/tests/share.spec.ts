// Public addresses here are only answers of the test's DNS server; nothing connects to them.

import type { Locator, Page } from "@playwright/test";
import { button, expect, test } from "../support/fixtures.ts";
import { goTo, selection } from "../support/places.ts";

function link(page: Page): Locator {
  return page.getByRole("dialog").getByRole("textbox", { name: "Link" });
}

test("a plain link opens the same view and none of the sender's places", async ({
  owner,
  visit,
  dns,
}) => {
  dns.names.set("shop.example", "11.2.3.4");
  await goTo(owner, "shop.example");
  await expect(selection(owner)).toContainText("11.2.3.4");
  await expect(owner.locator("canvas[data-ready=true]")).toBeVisible();
  await button(owner, "Share view").click();
  await expect(owner.getByRole("dialog")).toContainText("Only this machine can reach the server");
  await expect(link(owner)).toHaveValue(/\?at=.*&sel=11\.2\.3\.4$/);

  const guest = await visit(await link(owner).inputValue());
  await expect(selection(guest)).toContainText("11.2.3.4");
  await expect(selection(guest)).toContainText("An empty lot");
  await expect(guest.locator("canvas[data-ready=true]")).toBeVisible();
  await expect(guest).toHaveURL(await link(owner).inputValue());
  await expect(guest.locator("body")).not.toContainText("shop.example");
});

test("a plain link does not name a docked host that guests cannot see", async ({ owner }) => {
  await owner.goto("/?sel=dock:secret.example");
  await expect(selection(owner)).toContainText("secret.example");
  await button(owner, "Share view").click();
  await expect(owner.getByRole("dialog")).toContainText("The selected host is not in the link");
  await expect(link(owner)).not.toHaveValue(/secret/);
});

test("a grant shows the ticked places until it is revoked", async ({
  owner,
  visit,
  server,
  dns,
}) => {
  const sites = {
    "nas.example": "10.0.0.7",
    "bank.example": "11.2.3.5",
    "shop.example": "11.2.3.4",
  };
  for (const [name, address] of Object.entries(sites)) {
    dns.names.set(name, address);
    await server.api("POST", "/destinations", { text: name });
  }
  await goTo(owner, "11.2.3.0/24");
  await expect(selection(owner)).toContainText("bank.example");
  await button(owner, "Share view").click();
  await button(owner, "Include my own places…").click();
  const dialog = owner.getByRole("dialog");
  await expect(dialog.getByRole("checkbox", { checked: true })).toHaveCount(2);
  await expect(dialog).toContainText("private addresses are never shared: 1 place");
  await dialog.getByLabel("bank.example (11.2.3.5)").uncheck();
  await button(owner, "Share these places").click();
  await expect(link(owner)).toHaveValue(/grant=/);

  const guest = await visit(await link(owner).inputValue());
  await expect(selection(guest)).toContainText("shop.example");
  await expect(guest.locator(".map-label", { hasText: "shop.example" })).toBeVisible();
  await expect(guest.locator("body")).not.toContainText("bank.example");
  await button(guest, "Share view").click();
  await expect(link(guest)).toHaveValue(/sel=11\.2\.3\.0\/24$/);
  await button(guest, "Close").click();

  await owner.goto("/account");
  const grants = owner.getByRole("region", { name: "Shared places" });
  await grants.getByText("1 place").click();
  await expect(grants.getByText("shop.example (11.2.3.4)")).toBeVisible();
  await grants.getByRole("button", { name: "Revoke" }).click();
  await expect(grants).toContainText("No link shows your own places");

  await expect(guest.getByText("no longer shared")).toBeVisible();
  await expect(guest.locator("body")).not.toContainText("shop.example");
  await guest.reload();
  await expect(guest.getByText("no longer shared")).toBeVisible();
  await expect(selection(guest)).toContainText("11.2.3.0/24");
});

test("links use the public address if the server has one", async ({ server, visit }) => {
  await server.stop();
  await server.start("--public-url", "https://city.example");
  const page = await visit("/");
  await button(page, "Share view").click();
  await expect(link(page)).toHaveValue(/^https:\/\/city\.example\//);
  await expect(page.getByRole("dialog")).not.toContainText("Only this machine");
});
