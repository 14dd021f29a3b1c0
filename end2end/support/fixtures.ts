// What every journey starts from: a fresh server, and browsers that must log no error.

import { type BrowserContextOptions, test as base, expect, type Page } from "@playwright/test";
import { Dns } from "./dns.ts";
import { Server } from "./server.ts";
import { SITE_ADDRESS, SITE_NAME, Site } from "./site.ts";

export { expect };

interface Fixtures {
  dns: Dns;
  site: Site;
  server: Server;
  /** Push a pattern for each console error that the test causes on purpose. */
  expectedErrors: RegExp[];
  /** Opens a page in a browser profile of its own. */
  visit: (path: string, options?: BrowserContextOptions) => Promise<Page>;
  /** The map, signed in as the owner. */
  owner: Page;
  /** Opens any page as the owner, without drawing the map on the way. */
  asOwner: (path: string) => Promise<Page>;
}

export const test = base.extend<Fixtures>({
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads dependencies from this pattern
  dns: async ({}, use) => {
    const dns = new Dns();
    await use(dns);
    dns.stop();
  },
  site: async ({ dns }, use) => {
    const site = new Site();
    await site.start();
    dns.names.set(SITE_NAME, SITE_ADDRESS);
    await use(site);
    site.stop();
  },
  server: async ({ dns }, use) => {
    const server = new Server(await dns.start());
    await server.start();
    await use(server);
    await server.remove();
    expect(server.output).not.toContain("panicked");
  },
  // biome-ignore lint/correctness/noEmptyPattern: as above
  expectedErrors: async ({}, use) => use([]),
  visit: async ({ browser, server, expectedErrors }, use) => {
    const errors: string[] = [];
    const pages: Page[] = [];
    await use(async (path, options) => {
      const page = await browser.newPage({ baseURL: server.url, ...options });
      pages.push(page);
      page.on("pageerror", (error) => errors.push(error.message));
      page.on("console", (message) => {
        if (message.type() === "error") errors.push(`${message.text()} ${message.location().url}`);
      });
      page.on("request", (request) => {
        if (/^https?:/.test(request.url()) && !request.url().startsWith(server.url)) {
          errors.push(`request to another host: ${request.url()}`);
        }
      });
      await page.goto(path);
      return page;
    });
    for (const page of pages) await page.close();
    expect(errors.filter((error) => !expectedErrors.some((known) => known.test(error)))).toEqual(
      [],
    );
  },
  asOwner: async ({ server, visit }, use) =>
    use(async (path) => {
      const page = await visit("/healthz");
      await page.request.get(await server.run("login"), { maxRedirects: 0 });
      await page.goto(path);
      return page;
    }),
  owner: async ({ server, visit }, use) => use(await visit(await server.run("login"))),
});

/** A server function that refuses a request does so with an error status, which browsers log. */
export const REFUSED = /status of 4\d\d/;

export function button(page: Page, name: string): ReturnType<Page["getByRole"]> {
  return page.getByRole("button", { name, exact: true });
}
