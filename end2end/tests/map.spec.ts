// The map by itself: what it draws, how it is steered, and how it bears faults.

import type { Page } from "@playwright/test";
import { button, expect, test } from "../support/fixtures.ts";
import { type Colour, canvas, settled, shares } from "../support/map.ts";
import { SITE_ADDRESS, SITE_NAME } from "../support/site.ts";

const DISTRICT = "/?at=1920,37248,500,180,40";
const ROOT_SERVER = "198.41.0.4";

const blue: Colour = (red, green, blue) => blue > 100 && red < 80 && green < blue * 0.7;
const violet: Colour = (red, green, blue) => blue > 90 && red > green * 1.3;
const cyan: Colour = (red, green, blue) => green > 170 && blue > 170 && red < green * 0.8;
const pink: Colour = (red, green) => red > 170 && green < red * 0.7;

function selection(page: Page): string | null {
  return new URL(page.url()).searchParams.get("sel");
}

test("the world is a landscape of named networks, and rests once drawn", async ({ visit }) => {
  const page = await visit("/");
  await settled(page);
  const [blues, violets] = await shares(page, 240, blue, violet);
  expect(blues).toBeGreaterThan(0.1);
  expect(violets).toBeGreaterThan(0.03);
  await expect(page.locator(".map-label.reserved", { hasText: "Multicast" })).toBeVisible();
  await expect(page.locator(".minimap img")).toHaveAttribute("src", /^data:image/);
  await expect(page.getByRole("link", { name: "DB-IP" })).toHaveAttribute("href", /db-ip\.com/);

  const labels = await page
    .locator(".map-label")
    .evaluateAll((all) => all.map((label) => label.getBoundingClientRect().toJSON() as DOMRect));
  expect(labels.length).toBeGreaterThan(10);
  const overlapping = labels.filter((a) =>
    labels.some(
      (b) =>
        a !== b && a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom,
    ),
  );
  expect(overlapping).toEqual([]);

  const framesAskedFor = await page.evaluate(async () => {
    const nextFrame = requestAnimationFrame.bind(window);
    let asked = 0;
    window.requestAnimationFrame = (callback) => {
      asked += 1;
      return nextFrame(callback);
    };
    for (let frame = 0; frame < 30; frame += 1) await new Promise(nextFrame);
    return asked;
  });
  expect(framesAskedFor).toBe(0);
});

test("the mouse pans, zooms, turns and tilts, and the link reopens the view", async ({ visit }) => {
  const page = await visit(DISTRICT);
  const start = await settled(page);
  const drag = async (button: "left" | "right") => {
    await page.mouse.move(600, 400);
    await page.mouse.down({ button });
    await page.mouse.move(700, 350, { steps: 3 });
    await page.mouse.up({ button });
    return settled(page);
  };
  // Facing south, a drag to the right and up moves the view east and north.
  const panned = await drag("left");
  expect(panned.x).toBeGreaterThan(start.x + 30);
  expect(panned.y).toBeLessThan(start.y - 15);
  expect(await drag("right")).toMatchObject({ heading: 210, tilt: 55 });
  expect(selection(page)).toBeNull();

  await page.mouse.wheel(0, -400);
  await expect.poll(async () => (await settled(page)).distance).toBeCloseTo(125, 0);
  expect(await settled(await visit(page.url()))).toEqual(await settled(page));
});

test("keys pan, zoom, turn, tilt and select", async ({ visit }) => {
  const page = await visit(DISTRICT, { reducedMotion: "reduce" });
  const start = await settled(page);
  for (const key of ["ArrowUp", "+", "Shift+ArrowRight", "Shift+ArrowUp", "Enter"]) {
    await page.keyboard.press(key);
  }
  const moved = await settled(page);
  expect(moved.y).toBeGreaterThan(start.y + 30);
  expect(moved.distance).toBeLessThan(350);
  expect(moved).toMatchObject({ heading: 190, tilt: 46 });
  expect(selection(page)).toMatch(/^65\.22\./);

  await page.keyboard.press("Escape");
  await page.keyboard.press("Home");
  expect((await settled(page)).distance).toBeGreaterThan(60_000);
  expect(selection(page)).toBeNull();
});

test("fingers pan, pinch, twist, tilt and tap on a phone", async ({ visit }) => {
  const phone = { viewport: { width: 390, height: 844 }, hasTouch: true, isMobile: true };
  const page = await visit(DISTRICT, phone);
  const start = await settled(page);
  const screen = await page.context().newCDPSession(page);
  /** Each finger is x and y where it lands, then x and y where it lifts. */
  const swipe = async (...fingers: number[][]) => {
    for (const part of [0, 0.25, 0.5, 0.75, 1]) {
      await screen.send("Input.dispatchTouchEvent", {
        type: part === 0 ? "touchStart" : "touchMove",
        touchPoints: fingers.map(([x, y, toX, toY], id) => ({
          id,
          x: x + (toX - x) * part,
          y: y + (toY - y) * part,
        })),
      });
    }
    await screen.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
    return settled(page);
  };
  expect((await swipe([150, 400, 250, 400])).x).toBeGreaterThan(start.x + 30);
  expect((await swipe([160, 400, 120, 400], [240, 400, 280, 400])).distance).toBeCloseTo(250, 0);
  expect((await swipe([140, 400, 200, 340], [260, 400, 200, 460])).heading).toBeCloseTo(90, 0);
  expect((await swipe([120, 440, 120, 380], [280, 440, 280, 380])).tilt).toBeCloseTo(58, 0);
  await page.touchscreen.tap(195, 422);
  await expect.poll(() => selection(page)).not.toBeNull();
});

test("a root server is a landmark that a click selects, even after a lost context", async ({
  visit,
}) => {
  const page = await visit(`/?sel=${ROOT_SERVER}`);
  await settled(page);
  await page.keyboard.press("Escape");
  await expect(
    page.locator(".map-label.landmark", { hasText: "a.root-servers.net" }),
  ).toBeVisible();
  await expect(page.getByRole("navigation", { name: "Where you are" })).toContainText(
    "198.41.0.0/24",
  );

  const loss = await canvas(page).evaluateHandle((element: HTMLCanvasElement) =>
    element.getContext("webgl2")?.getExtension("WEBGL_lose_context"),
  );
  await loss.evaluate((context) => context?.loseContext());
  await expect(page.getByText("taken the graphics away")).toBeVisible();
  await loss.evaluate((context) => context?.restoreContext());
  await settled(page);
  expect((await shares(page, 60, pink))[0]).toBeGreaterThan(0.03);

  // Well above its lot, so only a ray that meets the mast can find it.
  await page.mouse.click(640, 260);
  await expect.poll(() => selection(page)).toBe(ROOT_SERVER);
});

test("a watched host rises as a building that only its watcher sees", async ({
  owner,
  server,
  site,
  visit,
}) => {
  await owner.goto(`/?sel=${SITE_ADDRESS}`);
  await settled(owner);
  await owner.keyboard.press("Escape");
  await settled(owner);
  expect((await shares(owner, 60, cyan))[0]).toBeLessThan(0.01);

  await server.api("POST", "/watches", { url: site.set("/", "Shop", "Open") });
  await expect(owner.locator(".map-label.place", { hasText: SITE_NAME })).toBeVisible();
  await settled(owner);
  expect((await shares(owner, 60, cyan))[0]).toBeGreaterThan(0.03);

  const guest = await visit(owner.url());
  await settled(guest);
  expect((await shares(guest, 60, cyan))[0]).toBeLessThan(0.01);
});

test("the view survives a visit to another page", async ({ owner }) => {
  await owner.goto(`${DISTRICT}&sel=65.22.0.0/16`);
  const left = await settled(owner);
  for (const goBack of [
    () => owner.getByRole("link", { name: "Map", exact: true }).click(),
    () => owner.goBack(),
  ]) {
    await owner.getByRole("link", { name: "Watches" }).click();
    await expect(owner).toHaveURL(/\/watches$/);
    await expect(canvas(owner)).toBeHidden();
    await goBack();
    expect(await settled(owner)).toEqual(left);
    expect(selection(owner)).toBe("65.22.0.0/16");
  }
});

test("a damaged link opens the default view and says so", async ({ visit }) => {
  const page = await visit("/?at=1920,37248,50&sel=8.8.8.8");
  await expect(page.getByText("This link's camera position is damaged.")).toBeVisible();
  expect((await settled(page)).distance).toBeGreaterThan(60_000);
  expect(selection(page)).toBeNull();
  await button(page, "Dismiss").click();
  await expect(page.getByText("is damaged")).toBeHidden();
});

test("failed place tiles leave the base map, a notice, and are tried again", async ({
  visit,
  expectedErrors,
}) => {
  expectedErrors.push(/status of 503/);
  const page = await visit("/login");
  await page.route("**/tiles/commons/**", (route) => route.fulfill({ status: 503 }));
  await page.goto("/");
  await expect(page.getByText("Buildings are missing")).toBeVisible();
  await settled(page);
  expect((await shares(page, 240, blue))[0]).toBeGreaterThan(0.1);
  await page.unrouteAll();
  await expect(page.getByText("Buildings are missing")).toBeHidden();
});

test("without WebGL the page says so, and Go to still selects", async ({ visit }) => {
  const page = await visit("/login");
  await page.addInitScript(() => {
    HTMLCanvasElement.prototype.getContext = () => null;
  });
  await page.goto("/");
  await expect(page.getByText("needs WebGL 2")).toBeVisible();
  await page.getByLabel("Go to", { exact: true }).fill("8.8.8.8");
  await page.keyboard.press("Enter");
  await expect(page.getByText("Google LLC").first()).toBeVisible();
  await expect.poll(() => selection(page)).toBe("8.8.8.8");
});
