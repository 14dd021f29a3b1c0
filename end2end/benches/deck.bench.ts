// The same 20,000 buildings, turned by a held key, here and in deck.gl's ColumnLayer.

import type * as Core from "@deck.gl/core";
import type * as Layers from "@deck.gl/layers";
import type { Page } from "@playwright/test";
import { build } from "esbuild";
import { PNG } from "pngjs";
import { expect, test } from "../support/fixtures.ts";
import { settled } from "../support/map.ts";
import { noteFrames, synthetic, takeMovingFrames } from "../support/measure.ts";

declare const deck: typeof Core & typeof Layers;

interface Building {
  x: number;
  y: number;
  hits_class: number;
}

const SECONDS = 10;
/** Near enough for single buildings, and far enough for all of them. */
const VIEW = { distance: 175, tilt: 20 };
const FOCAL_PX = 720 * 1.1;

async function framesASecond(page: Page, name: string): Promise<void> {
  const path = test.info().outputPath(`${name}.png`);
  const { data } = PNG.sync.read(await page.screenshot({ path }));
  const cyan = data.filter((green, at) => at % 4 === 1 && green > 60 && green > data[at - 1] * 2);
  expect(cyan.length / (data.length / 4), `${name} draws the town`).toBeGreaterThan(0.2);
  await page.evaluate(() => {
    let frame = 0;
    const sway = (): void => {
      const key = frame++ % 2 ? "q" : "e";
      document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
      requestAnimationFrame(sway);
    };
    sway();
  });
  await page.waitForTimeout(2000);
  await takeMovingFrames(page);
  await page.waitForTimeout(SECONDS * 1000);
  const frames = await takeMovingFrames(page);
  expect(frames.every(({ width, polished }) => width === 1280 && !polished)).toBe(true);
  const times = [...new Set(frames.map((frame) => frame.at))];
  const perSecond = ((times.length - 1) * 1000) / (Math.max(...times) - times[0]);
  console.log(`${name}: ${perSecond.toFixed(1)} frames a second`);
  await page.close();
}

test("beside deck.gl", async ({ server, visit, browser }) => {
  await synthetic(server, 20_000);
  const { items } = await server.api<{ items: Building[] }>(
    "GET",
    "/export?range=11.0.0.0/16&format=json",
  );
  const { themes } = await server.api<{ themes: { heights: number[] }[] }>("GET", "/look");
  const span = (all: number[]): number[] => [Math.min(...all), Math.max(...all)];
  const [[west, east], [north, south]] = [
    span(items.map(({ x }) => x)),
    span(items.map(({ y }) => y)),
  ];
  const [x, y, heading] = [
    (west + east) / 2,
    (north + south) / 2,
    east - west > south - north ? 0 : 90,
  ];

  const ours = await visit("/healthz");
  await ours.evaluate(() => {
    for (const key of ["full-resolution", "reduced-motion"]) localStorage.setItem(key, "on");
  });
  await noteFrames(ours);
  await ours.goto(`/?at=${x},${y},${VIEW.distance},${heading},${VIEW.tilt}`);
  await settled(ours);
  await framesASecond(ours, "Cyberscape");

  const theirs = await browser.newPage();
  await noteFrames(theirs);
  theirs.on("console", (message) => console.log(message.text()));
  await theirs.goto("data:text/html,<body style='margin:0;height:100vh;background:black'>");
  const contents =
    'export { Deck, OrbitView } from "@deck.gl/core"; export { ColumnLayer } from "@deck.gl/layers";';
  const stdin = { contents, resolveDir: import.meta.dirname };
  const { outputFiles } = await build({ stdin, bundle: true, globalName: "deck", write: false });
  await theirs.addScriptTag({ content: outputFiles[0].text });
  const setting = {
    items,
    x,
    y,
    heading,
    ...VIEW,
    zoom: Math.log2(FOCAL_PX / VIEW.distance),
    heights: themes[0].heights,
  };
  await theirs.evaluate(
    ({ items, x, y, heading, tilt, zoom, heights }) =>
      new Promise<void>((drawn) => {
        const viewState = {
          target: [0, 0, 0] as [number, number, number],
          zoom,
          rotationX: 90 - tilt,
          rotationOrbit: heading,
        };
        const columns = new deck.ColumnLayer<Building>({
          data: items,
          diskResolution: 4,
          angle: 45,
          radius: 0.31 * Math.SQRT2,
          radiusUnits: "common",
          getPosition: (building) => [building.x - x, y - building.y],
          getElevation: (building) => heights[building.hits_class] / 100,
          getFillColor: [72, 232, 240],
        });
        const map = new deck.Deck({
          views: new deck.OrbitView({ orbitAxis: "Z", fovy: 49 }),
          deviceProps: { webgl: { antialias: false } },
          layers: [columns],
          viewState,
          onAfterRender: () => drawn(),
        });
        document.body.addEventListener("keydown", ({ key }) => {
          map.setProps({
            viewState: { ...viewState, rotationOrbit: heading + (key === "e" ? 10 : 0) },
          });
        });
      }),
    setting,
  );
  await framesASecond(theirs, "deck.gl");
});
