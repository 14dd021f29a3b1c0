// Frame times on a scripted flight over the base map, and what each view on the way downloads.

import { test } from "../support/fixtures.ts";
import { settled } from "../support/map.ts";

const STOPS = ["185.0.0.0/10", "103.16.0.0/14", "198.41.0.4", "65.22.0.0/16", "8.8.8.8"];

test("a flight across the world", async ({ visit }) => {
  const page = await visit("/");
  await settled(page);
  // A frame drawn in motion moves the minimap's outline; the one that sharpens a view does not.
  const gaps = await page.evaluateHandle(() => {
    const gaps: number[] = [];
    let previous = { at: 0, outline: "", moved: false };
    const sample = (at: number): void => {
      const outline = document.querySelector(".minimap polygon")?.getAttribute("points") ?? "";
      const moved = outline !== previous.outline;
      if (moved && previous.moved) gaps.push(at - previous.at);
      previous = { at, outline, moved };
      requestAnimationFrame(sample);
    };
    requestAnimationFrame(sample);
    return gaps;
  });

  for (const stop of STOPS) {
    await page.evaluate(() => performance.clearResourceTimings());
    await page.getByLabel("Go to", { exact: true }).fill(stop);
    await page.keyboard.press("Enter");
    await page.waitForURL((url) => url.searchParams.get("sel") === stop);
    await settled(page);
    const sizes = await page.evaluate(() =>
      (performance.getEntriesByType("resource") as PerformanceResourceTiming[])
        .filter((entry) => entry.name.includes("/tiles/"))
        .map((entry) => entry.encodedBodySize),
    );
    const bytes = sizes.reduce((sum, size) => sum + size, 0);
    console.log(`flying to ${stop}: ${sizes.length} tiles, ${bytes} bytes`);
  }
  const sorted = (await gaps.jsonValue()).sort((a, b) => a - b);
  const at = (share: number): string => sorted[Math.floor(sorted.length * share)].toFixed(0);
  console.log(`${sorted.length} moving frames: median ${at(0.5)} ms, p95 ${at(0.95)} ms`);
});
