// A thousand visitors walking, a hundred of them in one district: how soon the others see a step.

import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { WebSocket } from "ws";
import { expect, test } from "../support/fixtures.ts";
import { summary } from "../support/measure.ts";

const VISITORS = 1000;
const TOGETHER = 100;
/** Every visitor is sent their frames, but only these many parse them, to spare the one client thread. */
const TIMED = 5;
const STEP_MS = 100;
const STEPS = 150;

test("a crowd", async ({ server }) => {
  const sentAt = new Map<string, number>();
  const delays: number[] = [];
  const sockets: WebSocket[] = [];
  for (let index = 0; index < VISITORS; index++) {
    const socket = new WebSocket(`${server.url.replace("http", "ws")}/api/v1/presence`, {
      origin: server.url,
    });
    await once(socket, "open");
    sockets.push(socket);
  }
  for (const socket of sockets.slice(0, TIMED)) {
    const known = new Map<number, string>();
    socket.on("message", (text) => {
      for (const { id, at } of JSON.parse(String(text)) as { id: number; at: string }[]) {
        const sent = sentAt.get(at);
        if (sent && known.get(id) !== at) delays.push(performance.now() - sent);
        known.set(id, at);
      }
    });
  }
  const walk = async (socket: WebSocket, index: number): Promise<void> => {
    const apart = index >= TOGETHER;
    const [x, y] = apart
      ? [3000 + (index % 30) * 900, 33_000 + Math.floor(index / 30) * 900]
      : [1800 + index, 37_130];
    await sleep((index * 37) % STEP_MS);
    for (let step = 0; step < STEPS; step++) {
      const at = `${x},${y + step / 4},0.01,180,90`;
      if (!apart) sentAt.set(at, performance.now());
      socket.send(JSON.stringify({ at }));
      await sleep(STEP_MS);
    }
  };
  const started = performance.now();
  await Promise.all(sockets.map(walk));
  const rate = (VISITORS * STEPS * 1000) / (performance.now() - started);
  for (const socket of sockets) socket.terminate();
  expect(delays.length).toBeGreaterThan(TIMED * TOGETHER * STEPS * 0.5);
  console.log(
    `${rate.toFixed(0)} steps a second. From a step to another's seeing it:`,
    summary(delays),
  );
});
