// A scripted flight over a million synthetic buildings: frame times and downloads.

import type { Page } from "@playwright/test";
import { test } from "../support/fixtures.ts";
import { settled } from "../support/map.ts";
import {
  type Frame,
  gaps,
  mainThreadCpuMs,
  noteFrames,
  summary,
  synthetic,
  takeMovingFrames,
} from "../support/measure.ts";
import { goTo } from "../support/places.ts";

const STOPS = [
  "185.0.0.0/10",
  "103.16.0.0/14",
  "11.0.0.0/16",
  "11.0.32.128",
  "198.41.0.4",
  "11.0.0.0/20",
];

declare global {
  interface Window {
    /** When the flight under way landed, and put its view in the address bar. */
    movedAt: number;
  }
}

/** Returns the frames of the flight itself, and the bytes of the tiles that it fetched. */
async function fly(page: Page, stop: string): Promise<{ frames: Frame[]; bytes: number }> {
  await page.evaluate(() => performance.clearResourceTimings());
  await takeMovingFrames(page);
  await goTo(page, stop);
  await page.waitForURL((url) => url.searchParams.get("sel") === stop);
  await settled(page);
  const [landedAt, bytes] = await page.evaluate(() => [
    window.movedAt,
    (performance.getEntriesByType("resource") as PerformanceResourceTiming[])
      .filter((entry) => entry.name.includes("/tiles/"))
      .reduce((sum, entry) => sum + entry.encodedBodySize, 0),
  ]);
  return { frames: (await takeMovingFrames(page)).filter((frame) => frame.at <= landedAt), bytes };
}

test("a flight over a million buildings", async ({ server, visit, browser }) => {
  await synthetic(server, 1_000_000);
  const page = await visit("/healthz");
  await noteFrames(page);
  await page.goto("/");
  await settled(page);
  await page.evaluate(() => {
    const { replaceState } = history;
    history.replaceState = (...all) => {
      window.movedAt = performance.now();
      replaceState.apply(history, all);
    };
  });
  const flights: Frame[][] = [];
  for (const stop of STOPS) {
    const { frames, bytes } = await fly(page, stop);
    flights.push(frames);
    console.log(`to ${stop}: ${bytes} bytes of tiles`);
  }
  console.log("Between frames:", summary(flights.flatMap(gaps)));
  console.log("Script in a frame:", summary(flights.flat().map((frame) => frame.scriptMs)));
  console.log(
    "Median width:",
    flights
      .flat()
      .map((frame) => frame.width)
      .sort((a, b) => a - b)[flights.flat().length >> 1],
  );

  await browser.startTracing(page, { categories: ["toplevel", "devtools.timeline"] });
  for (const stop of STOPS) await fly(page, stop);
  const cpu = mainThreadCpuMs(await browser.stopTracing());
  console.log("Main-thread CPU in a frame, with style, layout and paint:", summary(cpu));
});
