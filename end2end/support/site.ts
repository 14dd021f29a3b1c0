// A web site on loopback whose pages a test can change.

import { once } from "node:events";
import { createServer, type Server } from "node:http";
import type { AddressInfo } from "node:net";

export const SITE_ADDRESS = "127.0.4.4";
/** Known to the test's DNS server. */
export const SITE_NAME = "shop.test";

export class Site {
  private readonly pages = new Map<string, { status: number; html: string }>();
  private readonly server: Server = createServer((request, response) => {
    const page = this.pages.get(request.url ?? "") ?? { status: 404, html: "Not found" };
    response.writeHead(page.status, { "content-type": "text/html; charset=utf-8" }).end(page.html);
  });

  async start(): Promise<void> {
    await once(this.server.listen(0, SITE_ADDRESS), "listening");
  }

  stop(): void {
    this.server.close().closeAllConnections();
  }

  /** Returns the page's address. */
  set(path: string, title: string, body: string, status = 200): string {
    return this.serve(
      path,
      `<!doctype html><title>${title}</title><body>${body}</body></html>`,
      status,
    );
  }

  /** As `set`, with nothing put around the text. */
  serve(path: string, html: string, status = 200): string {
    this.pages.set(path, { status, html });
    return `http://${SITE_NAME}:${(this.server.address() as AddressInfo).port}${path}`;
  }
}
