import { execFileSync } from "node:child_process";
import { defineConfig } from "@playwright/test";

const findChromium =
  "command -v chromium || command -v chromium-browser || command -v google-chrome";

export default defineConfig({
  projects: [
    { name: "tests", testDir: "tests" },
    { name: "benches", testDir: "benches", testMatch: "*.bench.ts", timeout: 1_200_000 },
  ],
  // The map is drawn in software, which keeps every core busy.
  workers: 1,
  timeout: 180_000,
  expect: { timeout: 30_000 },
  forbidOnly: Boolean(process.env.CI),
  reporter: "list",
  use: {
    viewport: { width: 1280, height: 720 },
    actionTimeout: 30_000,
    screenshot: "only-on-failure",
    launchOptions: {
      executablePath:
        process.env.CHROMIUM ??
        execFileSync("sh", ["-c", findChromium], { encoding: "utf8" }).trim(),
      args: [
        "--use-angle=swiftshader",
        "--enable-unsafe-swiftshader",
        "--disable-background-networking",
        "--disable-quic",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.*",
      ],
    },
  },
});
