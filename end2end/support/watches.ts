// Watching pages as a user does.

import type { Locator, Page } from "@playwright/test";
import { button, expect } from "./fixtures.ts";

export function panel(page: Page): Locator {
  return page.getByRole("region", { name: "Watched pages" });
}

export async function submitAddress(page: Page, address: string): Promise<void> {
  await page.getByRole("textbox", { name: "Page address" }).fill(address);
  await button(page, "Watch").click();
}

/** Returns once the first version is stored. */
export async function watch(page: Page, address: string): Promise<void> {
  await submitAddress(page, address);
  await expect(page.getByText("no change yet").first()).toBeVisible();
}
