import { button, expect, REFUSED, test } from "../support/fixtures.ts";

test("a channel is added, tested, and told of a change", async ({
  asOwner,
  site,
  server,
  expectedErrors,
}) => {
  expectedErrors.push(REFUSED);
  const owner = await asOwner("/watches/notifications");
  await owner.addInitScript(() => {
    class Shown {
      static permission = "granted";
      static requestPermission = async () => "granted";
      constructor(title: string, options: NotificationOptions) {
        sessionStorage.setItem("shown", `${title}\n${options.body}`);
      }
    }
    Object.assign(window, { Notification: Shown });
  });
  await owner.reload();
  await button(owner, "Add channel").click();
  const dialog = owner.getByRole("dialog");
  await dialog.getByLabel("Address").fill(site.set("/hunter2", "", "", 404));
  await dialog.getByText("Templates").click();
  await dialog.getByLabel("Title").fill("{{ wach_title }}");
  await button(owner, "Save").click();
  await expect(dialog.getByRole("alert")).toContainText("line 1, column 4");
  await dialog.getByLabel("Title").fill("{{ watch_title }}");
  await button(owner, "Save").click();
  await expect(owner.getByLabel("Signing secret")).toHaveValue(/^whsec_/);

  const log = owner.getByRole("region", { name: "Delivery log" });
  await button(owner, "Test").click();
  await expect(log).toContainText("404 Not Found");
  site.set("/hunter2", "", "");
  await button(owner, "Retry").click();
  await expect(log).toContainText("Sent");

  await button(owner, "Turn on").click();
  await expect(button(owner, "Turn off")).toBeVisible();
  await server.run("watch", "add", site.set("/", "Shop", "Price 5"), "--paused");
  await server.run("watch", "check", "1");
  site.set("/", "Shop", "Price 6");
  await server.run("watch", "check", "1");
  await expect(log).toContainText("Changed: Shop");
  await expect
    .poll(() => owner.evaluate(() => sessionStorage.getItem("shown")))
    .toContain("+ Price 6");

  await button(owner, "Make an address").click();
  const feed = await owner.getByLabel("Feed address").inputValue();
  const entry = await owner.evaluate(async (address) => {
    const xml = new DOMParser().parseFromString(
      await (await fetch(address)).text(),
      "application/xml",
    );
    return xml.querySelector("entry > title")?.textContent;
  }, feed);
  expect(entry).toBe("Shop");
  expect(await owner.content()).not.toContain("hunter2");
});

test("a file is imported with a report, and exported again", async ({ asOwner, site }) => {
  const owner = await asOwner("/watches/import");
  const jobs = `name: Shop\nurl: ${site.set("/", "Shop", "Hello")}\n---\nname: Disk\ncommand: df\n`;
  await owner
    .getByLabel("File")
    .setInputFiles({ name: "urls.yaml", mimeType: "text/plain", buffer: Buffer.from(jobs) });
  await button(owner, "Import").click();
  await expect(owner.getByText("Imported 1 watch (urlwatch).")).toBeVisible();
  await expect(owner.getByText("It is a shell command")).toBeVisible();

  const download = owner.waitForEvent("download");
  await owner.getByRole("link", { name: "Export everything" }).click();
  await owner.getByLabel("File").setInputFiles(await (await download).path());
  await button(owner, "Import").click();
  await expect(owner.getByText("It is watched already.")).toBeVisible();
  await expect(owner.getByRole("link", { name: "Watch in Cyberscape" })).toHaveAttribute(
    "href",
    /^javascript:.*\/watches\/new\?url=/,
  );
});
