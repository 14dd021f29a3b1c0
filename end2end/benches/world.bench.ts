// Tiles and suggestions over HTTP, one at a time, on a synthetic world of ADDRESSES hosts.

import { once } from "node:events";
import { Agent, get, type IncomingMessage } from "node:http";
import { expect, test } from "../support/fixtures.ts";
import { summary, synthetic } from "../support/measure.ts";

const ADDRESSES = Number(process.env.ADDRESSES ?? 4_000_000);
const TILE_LENGTHS = [0, 2, 6, 10, 14, 18, 22];

function tileOf(address: string, length: number): string {
  const bits = address.split(".").reduce((bits, part) => bits * 256 + Number(part), 0);
  const first = bits - (bits % 2 ** (32 - length));
  return `${[24, 16, 8, 0].map((shift) => (first >>> shift) & 255).join(".")}/${length}`;
}

test("tiles and suggestions", async ({ server }) => {
  const samples = await synthetic(server, ADDRESSES);
  const agent = new Agent({ keepAlive: true });
  const time = async (paths: string[]): Promise<string> => {
    const times: number[] = [];
    for (const path of paths) {
      const started = performance.now();
      const request = get(`${server.url}/api/v1${path}`, { agent });
      const [reply] = (await once(request, "response")) as [IncomingMessage];
      await once(reply.resume(), "end");
      times.push(performance.now() - started);
      expect(reply.statusCode).toBe(200);
    }
    return summary(times);
  };
  const tiles = samples.map(
    ({ address }, index) =>
      `/tiles/commons/${tileOf(address, TILE_LENGTHS[index % TILE_LENGTHS.length])}`,
  );
  console.log(`${ADDRESSES} addresses. Occupied tiles:`, await time(tiles));
  const typed = samples.map(
    ({ name }, index) => `/destinations?text=${name.slice(0, 1 + (index % 12))}`,
  );
  console.log("Suggestions for 1 to 12 letters:", await time(typed));
  agent.destroy();
});
