// Finding a place, and reading the panel about it.

import type { Locator, Page } from "@playwright/test";
import { button, expect } from "./fixtures.ts";

export function goToBox(page: Page): Locator {
  return page.getByRole("textbox", { name: "Go to" });
}

export function selection(page: Page): Locator {
  return page.getByRole("region", { name: "Selection" });
}

export async function hydrated(page: Page): Promise<void> {
  await expect(button(page, "Share view")).toBeEnabled();
}

export async function goTo(page: Page, text: string): Promise<void> {
  await hydrated(page);
  await goToBox(page).fill(text);
  await goToBox(page).press("Enter");
}
