import { once } from "node:events";
import { type AddressInfo, connect, createServer } from "node:net";
import { button, expect, test } from "../support/fixtures.ts";
import { SITE_ADDRESS } from "../support/site.ts";

test("a program's subscription is notified, and shows on the owner's page and map", async ({
  server,
  site,
  asOwner,
}) => {
  await server.stop();
  await server.start("--notify-listen", "127.0.0.1:0", "--notify-interval", "1");
  let told = "";
  const callback = createServer((socket) => socket.on("data", (data) => (told += data))).listen(
    0,
    "127.0.0.1",
  );
  await once(callback, "listening");
  const url = site.set("/", "News", "one");
  const client = connect(Number(/taken at \S+:(\d+)/.exec(server.output)[1]), "127.0.0.1");
  client.end(
    JSON.stringify({
      action: "subscribe",
      ip: "127.0.0.1",
      port: (callback.address() as AddressInfo).port,
      url,
    }),
  );
  expect(String(await once(client, "data"))).toContain("success");

  const page = await asOwner("/watches");
  await expect(page.getByText("no change yet")).toBeVisible();
  expect(await server.api("GET", `/addresses/${SITE_ADDRESS}`)).toMatchObject({
    names: ["shop.test"],
  });
  site.set("/", "News", "two");
  await expect.poll(() => told).toContain(url);

  await page.getByRole("link", { name: "Subscribers" }).click();
  await expect(page.getByRole("listitem")).toContainText(url);
  await button(page, "Remove").click();
  await expect.poll(() => server.api("GET", "/watches")).toMatchObject({ items: [] });
  callback.close();
});
