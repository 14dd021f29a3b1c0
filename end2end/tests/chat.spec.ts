import { spawn } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { appendFile } from "node:fs/promises";
import { join } from "node:path";
import { button, expect, test } from "../support/fixtures.ts";
import { settled } from "../support/map.ts";

const read = (path: string) => (existsSync(path) ? readFileSync(path, "utf8") : "");

test("ii and WeeChat talk with a browser", async ({ server, asOwner }) => {
  await server.stop();
  await server.start("--irc-listen", "127.0.0.1:0");
  const port = /IRC is at \S+:(\d+)/.exec(server.output)[1];
  const page = await asOwner("/");
  await button(page, "Chat").click();
  const log = page.getByRole("log");
  await expect(page.getByRole("group", { name: "Who is here" })).toContainText("owner");

  const TOKEN = await server.run("token", "--user", "minimal");
  const ii = spawn(
    "ii",
    ["-s", "127.0.0.1", "-p", port, "-n", "minimal", "-k", "TOKEN", "-i", server.data],
    {
      env: { ...process.env, TOKEN },
    },
  );
  const password = await server.run("token", "--user", "curses");
  const home = join(server.data, "weechat");
  const setup = [
    "/set logger.file.flush_delay 0",
    `/server add local 127.0.0.1/${port} -nicks=curses -password=${password} -autojoin=#lobby`,
    "/set irc.server.local.tls off",
    '/set irc.server.local.command "/wait 1s /msg owner a word in private"',
    "/connect local",
  ];
  const weechat = spawn("weechat-headless", ["--dir", home, "--run-command", setup.join(";")]);
  try {
    const folder = join(server.data, "127.0.0.1");
    await expect.poll(() => read(join(folder, "out"))).toContain("Welcome");
    writeFileSync(join(folder, "in"), "/j #lobby\n");
    await expect(page.getByRole("group", { name: "Who is here" })).toContainText(/curses.*minimal/);
    await appendFile(join(folder, "#lobby", "in"), "look at 198.41.0.4, <b>now</b>\n");
    await expect(log).toContainText("<b>now</b>");
    await log.getByRole("link", { name: "198.41.0.4" }).click();
    await expect(page).toHaveURL(/sel=198\.41\.0\.4/);
    await settled(page);

    await button(page, "Join me here").click();
    await expect(log.getByRole("link", { name: "this place" })).toBeVisible();
    await page.getByLabel("Message", { exact: true }).fill(`${"€".repeat(300)} end`);
    await button(page, "Send").click();
    for (const file of [
      join(folder, "#lobby", "out"),
      join(home, "logs", "irc.local.#lobby.weechatlog"),
    ]) {
      await expect.poll(() => read(file)).toContain(" end");
      expect(read(file)).toContain(`Join me here: ${server.url}/?at=`);
      expect(read(file).match(/€/g)).toHaveLength(300);
    }
    await page.getByRole("group", { name: "Conversations" }).getByText("curses").click();
    await expect(log).toContainText("a word in private");
  } finally {
    ii.kill();
    weechat.kill("SIGKILL");
  }
});
