// Reading the map as a user does: its pixels, and the view in the address bar.

import { expect, type Locator, type Page } from "@playwright/test";
import { PNG } from "pngjs";

export interface View {
  x: number;
  y: number;
  distance: number;
  heading: number;
  tilt: number;
}

export type Colour = (red: number, green: number, blue: number) => boolean;

export function canvas(page: Page): Locator {
  return page.locator(".map > canvas");
}

/** Waits until the map rests with every tile drawn, and returns its view. */
export async function settled(page: Page): Promise<View> {
  await expect(canvas(page)).toHaveAttribute("data-ready", "true");
  const at = await page.evaluate(() => new URLSearchParams(location.search).get("at") ?? "");
  const [x, y, distance, heading, tilt] = at.split(",").map(Number);
  return { x, y, distance, heading, tilt };
}

/** The share of each colour in a square at the centre of the screen, with the labels hidden. */
export async function shares(page: Page, side: number, ...colours: Colour[]): Promise<number[]> {
  const { width, height } = page.viewportSize() ?? { width: 0, height: 0 };
  await page.locator(".map-labels").evaluate((labels) => labels.setAttribute("hidden", ""));
  const clip = { x: (width - side) / 2, y: (height - side) / 2, width: side, height: side };
  const { data } = PNG.sync.read(await page.screenshot({ clip }));
  await page.locator(".map-labels").evaluate((labels) => labels.removeAttribute("hidden"));
  return colours.map((matches) => {
    let count = 0;
    for (let at = 0; at < data.length; at += 4) {
      count += Number(matches(data[at], data[at + 1], data[at + 2]));
    }
    return count / (data.length / 4);
  });
}
