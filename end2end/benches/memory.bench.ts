// The browser's memory through ten minutes of flights over a million synthetic buildings.
// No debugger stays attached, since one keeps a record of every request in the page's process.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { chromium } from "@playwright/test";
import { expect, test } from "../support/fixtures.ts";
import { settled } from "../support/map.ts";
import { synthetic } from "../support/measure.ts";
import { goToBox } from "../support/places.ts";

const MINUTES = Number(process.env.FLIGHT_MINUTES ?? 10);

declare global {
  interface Window {
    flights: number;
  }
}

/** Runs in the page, for ever. */
function keepFlying(box: HTMLInputElement, stops: string[]): void {
  window.flights = 0;
  const stop = (): string => stops[(window.flights * 677) % stops.length];
  const takeOff = (): void => {
    box.value = stop();
    box.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter", bubbles: true }));
  };
  takeOff();
  setInterval(() => {
    const isThere = new URLSearchParams(location.search).get("sel") === stop();
    if (isThere && document.querySelector("canvas[data-ready=true]")) {
      window.flights++;
      takeOff();
    }
  }, 250);
}

/** Its own, and its share of what it has in common with other processes. */
function megabytes(id: number): number {
  const memory = readFileSync(`/proc/${id}/smaps_rollup`, "utf8");
  return Math.round(Number(/^Pss:\s+(\d+)/m.exec(memory)?.[1]) / 1024);
}

test("ten minutes of flying", async ({ server, launchOptions }) => {
  const stops = (await synthetic(server, 1_000_000)).map((sample) => sample.address);
  const profile = join(server.data, "browser");
  const browserProcess = spawn(
    launchOptions.executablePath ?? "chromium",
    [
      ...(launchOptions.args ?? []),
      ...["--headless", "--no-sandbox", "--remote-debugging-port=0", "--window-size=1280,863"],
      `--user-data-dir=${profile}`,
      server.url,
    ],
    { stdio: "ignore" },
  );
  try {
    const portFile = join(profile, "DevToolsActivePort");
    await expect.poll(() => existsSync(portFile)).toBe(true);
    const address = `http://127.0.0.1:${Number.parseInt(readFileSync(portFile, "utf8"), 10)}`;
    let browser = await chromium.connectOverCDP(address);
    const [page] = browser.contexts()[0].pages();
    await settled(page);
    console.log("The window:", await page.evaluate(() => [innerWidth, innerHeight]));
    await goToBox(page).evaluate(keepFlying, stops);
    const devTools = await browser.newBrowserCDPSession();
    const { processInfo } = await devTools.send("SystemInfo.getProcessInfo");
    await browser.close();

    const largest = (type: string): number =>
      Math.max(
        ...processInfo
          .filter((one) => one.type === type && existsSync(`/proc/${one.id}`))
          .map(({ id }) => megabytes(id)),
      );
    for (let minute = 1; minute <= MINUTES; minute++) {
      await sleep(60_000);
      console.log(`minute ${minute}: page ${largest("renderer")} MB, GPU ${largest("GPU")} MB`);
    }
    browser = await chromium.connectOverCDP(address);
    const flights = await browser
      .contexts()[0]
      .pages()[0]
      .evaluate(() => window.flights);
    console.log(`${flights} flights`);
    expect(flights).toBeGreaterThan(MINUTES * 3);
  } finally {
    if (browserProcess.kill()) await once(browserProcess, "exit");
  }
});
