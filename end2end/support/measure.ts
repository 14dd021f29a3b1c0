// What the map's benchmarks share.

import type { Page } from "@playwright/test";
import type { Server } from "./server.ts";

export interface Sample {
  name: string;
  address: string;
}

/** Fills the commons with the synthetic world, and returns hosts from all over it. */
export async function synthetic(server: Server, addresses: number): Promise<Sample[]> {
  const printed = await server.run("synthetic", String(addresses), "--json");
  return (JSON.parse(printed) as { samples: Sample[] }).samples;
}

export function summary(times: number[]): string {
  const sorted = times.toSorted((a, b) => a - b);
  const at = (share: number): string => sorted[Math.floor(sorted.length * share)].toFixed(1);
  return `${sorted.length} samples: median ${at(0.5)}, p95 ${at(0.95)}, p99 ${at(0.99)} ms`;
}

/** An animation frame in which WebGL drew something. */
export interface Frame {
  at: number;
  /** In the callback, and in the microtasks that it left, which update the labels. */
  scriptMs: number;
  /** The canvas's width in pixels, and whether the frame was antialiased. */
  width: number;
  polished: boolean;
}

declare global {
  interface Window {
    drawnFrames: Frame[];
  }
}

/** From the next load on, notes each frame that draws in `window.drawnFrames`. */
export async function noteFrames(page: Page): Promise<void> {
  await page.addInitScript(() => {
    window.drawnFrames = [];
    let [width, polished] = [0, false];
    const gl = WebGL2RenderingContext.prototype;
    const { clear, blitFramebuffer } = gl;
    gl.clear = function (mask) {
      width = this.canvas.width;
      clear.call(this, mask);
    };
    gl.blitFramebuffer = function (...all) {
      polished = true;
      blitFramebuffer.apply(this, all);
    };
    const request = window.requestAnimationFrame.bind(window);
    window.requestAnimationFrame = (callback) => {
      let at = 0;
      const id = request((time) => {
        [at, width, polished] = [performance.now(), 0, false];
        callback(time);
      });
      request(() => {
        const scriptMs = performance.now() - at;
        if (at && width) window.drawnFrames.push({ at, scriptMs, width, polished });
      });
      return id;
    };
  });
}

/** The frames since the last call, less those that sharpen a view at rest. */
export async function takeMovingFrames(page: Page): Promise<Frame[]> {
  const frames = await page.evaluate(() => window.drawnFrames.splice(0));
  while (frames.at(-1)?.polished) frames.pop();
  return frames;
}

export function gaps(frames: Frame[]): number[] {
  return frames.slice(1).map((frame, index) => frame.at - frames[index].at);
}

interface TraceEvent {
  name: string;
  tid: number;
  ts: number;
  dur?: number;
  /** Microseconds on the thread's own clock, which stands still while another has the core. */
  tdur?: number;
}

/** For each task of a Chromium trace that ran an animation frame. */
export function mainThreadCpuMs(trace: Buffer): number[] {
  const events = (JSON.parse(trace.toString()) as { traceEvents: TraceEvent[] }).traceEvents;
  const frames = events.filter((event) => event.name === "FireAnimationFrame");
  const hasFrame = ({ tid, ts, dur = 0 }: TraceEvent): boolean =>
    frames.some((frame) => frame.tid === tid && frame.ts >= ts && frame.ts < ts + dur);
  return events
    .filter((event) => event.name === "ThreadControllerImpl::RunTask" && hasFrame(event))
    .map((task) => (task.tdur ?? 0) / 1000);
}
