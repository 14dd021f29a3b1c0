// What the first view downloads, and how long a change takes to reach an open page.

import { test } from "../support/fixtures.ts";
import { settled } from "../support/map.ts";
import { panel, watch } from "../support/watches.ts";

const CHANGES = 40;

test("first view", async ({ server, visit }) => {
  const page = await visit("/healthz");
  const sizes: Promise<[string, number]>[] = [];
  page.on("requestfinished", (request) => {
    const kind = new URL(request.url()).pathname.replace(
      /^\/assets\/\w+|(?<=tiles\/\w+)\/.*|(?<=login).*/g,
      "",
    );
    sizes.push(
      request.sizes().then((size) => [kind, size.responseHeadersSize + size.responseBodySize]),
    );
  });
  await page.goto(await server.run("login"));
  await settled(page);
  const bytes: Record<string, number> = { total: 0 };
  for (const [kind, size] of await Promise.all(sizes)) {
    bytes[kind] = (bytes[kind] ?? 0) + size;
    bytes.total += size;
  }
  console.log("First view, bytes on the wire:", bytes);
});

test("a change, from its fetch to the page", async ({ owner, server, site }) => {
  await watch(owner, site.set("/", "Counter", "Edition start"));
  const delays: number[] = [];
  for (let round = 0; round < CHANGES; round++) {
    await settled(owner);
    await owner.waitForTimeout(500);
    const word = `n${round}n`;
    const shown = await panel(owner).evaluateHandle((element, word) => {
      const at = new Promise<number>((found) => {
        const look = () => element.textContent?.includes(word) && found(Date.now());
        new MutationObserver(look).observe(element, {
          subtree: true,
          childList: true,
          characterData: true,
        });
      });
      return { at };
    }, word);
    site.set("/", "Counter", `Edition ${word}`);
    await server.api("POST", "/watches/check");
    const shownAt = await shown.evaluate(({ at }) => at);
    // A change's time is taken when its page has been fetched, before it is compared or stored.
    const { items } = await server.api<{ items: { at: string }[] }>("GET", "/changes?limit=1");
    delays.push(shownAt - Date.parse(items[0].at));
  }
  delays.sort((a, b) => a - b);
  console.log("Fetch to page, ms:", { median: delays[CHANGES / 2], worst: delays.at(-1) });
});
