// The server's page in real Chromium. With SCREENSHOTS=DIR it also saves every view, on a wide and a narrow screen.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Browser, Locator, Page } from "playwright-core";
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, test } from "vitest";
import { hotels } from "../server/tables.ts";
import { chromiumPath, startBrowser } from "../support/browser.ts";
import { tutti, useFolder } from "../support/index.ts";
import { type Server, startServer } from "../support/server.ts";

const SCREENS = { narrow: { width: 380, height: 700 }, wide: { width: 1280, height: 760 } };

if (!chromiumPath) console.warn("Skipping the page's tests: Chromium is not on PATH");

describe.skipIf(!chromiumPath)("the page", () => {
  const folder = useFolder();
  const { rows, csv } = hotels(2000);
  const file = folder.write("hotels.csv", csv);
  let server: Server;
  let browser: Browser;
  let page: Page;
  let mishaps: string[];

  beforeAll(async () => {
    [server, browser] = await Promise.all([startServer(join(folder.path, "data")), startBrowser()]);
  });
  afterAll(() => Promise.all([server?.stop(), browser?.close()]));
  beforeEach(async () => {
    page = await browser.newPage({ viewport: SCREENS.wide });
    page.setDefaultTimeout(60_000);
    mishaps = [];
    page.on("pageerror", (error) => mishaps.push(String(error)));
    page.on("console", (line) => line.text().includes("Content Security Policy") && mishaps.push(line.text()));
    page.on("request", (request) => request.url().startsWith(server.url) || mishaps.push(request.url()));
    await page.goto(server.link);
  });
  afterEach(async () => {
    await page.close();
    expect(mishaps).toEqual([]);
  });

  const link = (name: string) => page.getByRole("link", { name, exact: true });
  const button = (name: string) => page.getByRole("button", { name, exact: true });
  const field = (name: string) => page.getByLabel(name, { exact: true });
  const tick = (group: string, name: string) => page.getByRole("group", { name: group }).getByLabel(name).check();
  const sees = (text: string | RegExp) => page.getByText(text).first().waitFor();
  const figure = (name: string) => page.locator(".figures div", { hasText: name }).locator("dd").innerText();
  const downloadLink = () => page.getByRole("link", { name: /^Download/ });

  /** No view may be wider than its screen. */
  async function look(name: string) {
    for (const [screen, size] of Object.entries(SCREENS)) {
      await page.setViewportSize(size);
      await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));
      expect(await page.evaluate(() => document.documentElement.scrollWidth), name).toBeLessThanOrEqual(size.width);
      const { SCREENSHOTS } = process.env;
      if (SCREENSHOTS) await page.screenshot({ path: join(SCREENSHOTS, `${name}-${screen}.png`), fullPage: true });
    }
  }

  async function choose(path: string) {
    await link("Data").click();
    await field("Choose a file").setInputFiles(path);
    await button("Capture").waitFor();
  }

  async function capture(name: string, tool?: string, path = file) {
    await choose(path);
    await field("Dataset name").fill(name);
    await button("Capture").click();
    await page.locator(".spread > *").first().waitFor({ state: "attached" });
    if (tool) await link(tool).click();
  }

  async function download(start = () => downloadLink().click()) {
    const [saved] = await Promise.all([page.waitForEvent("download"), start()]);
    return readFileSync(await saved.path(), "utf8");
  }

  /** Runs the form, and checks its download against what a command makes of the file itself. */
  async function runLike(...args: string[]) {
    await button("Run").click();
    const output = join(folder.path, "expected.csv");
    const [text, { stdout }] = await Promise.all([download(), tutti([...args, "--json", "--output", output])]);
    expect(text).toBe(readFileSync(output, "utf8"));
    expect(await field("The command that repeats it").inputValue()).toMatch(`tutti ${args[0]} `);
    return JSON.parse(stdout);
  }

  test("is empty at first, keeps the token out of its address, and asks a stranger for the link", async () => {
    await sees("None yet");
    expect(page.url()).not.toContain(server.token);
    await look("data-empty");
    await link("Jobs").click();
    await sees("No jobs here");
    await look("jobs-empty");
    await page.evaluate(() => localStorage.clear());
    await page.reload();
    await sees("Open the link that tutti serve printed");
    await look("locked");
    await page.goto(server.link);
    await sees("None yet");
  });

  test("takes a dropped file, corrects a type, shows the columns, and appends", async () => {
    await sees("None yet");
    await page.evaluate((text) => {
      const dataTransfer = new DataTransfer();
      dataTransfer.items.add(new File([text], "dropped.csv"));
      document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
    }, csv);
    await page.getByRole("combobox", { name: "zone" }).selectOption("text");
    await look("preview");
    await button("Capture").click();
    await page.locator(".column .bins").first().waitFor();
    expect(await page.locator(".column", { hasText: "zone" }).locator(".badge").innerText()).toBe("text");
    const gaps = rows.filter(({ rating }) => rating === "").length;
    expect(await page.locator(".column", { hasText: "rating" }).innerText()).toContain(`${gaps} gaps`);
    await look("columns");

    await choose(folder.write("dropped.csv", hotels(30, "more").csv));
    await field("Add these rows to it").check();
    await look("append");
    await button("Capture").click();
    await sees("2,030 rows");
  });

  test("counts, by keyboard alone", async () => {
    async function reach(target: Locator) {
      await target.waitFor();
      for (let presses = 0; presses < 150; presses++) {
        if (await target.evaluate((element) => element === document.activeElement)) return;
        await page.keyboard.press("Tab");
      }
      throw new Error(`Tab never reaches ${target}`);
    }
    const press = (target: Locator, key = "Enter") => reach(target).then(() => page.keyboard.press(key));
    const [chooser] = await Promise.all([page.waitForEvent("filechooser"), press(field("Choose a file"))]);
    await chooser.setFiles(folder.write("keys.csv", csv));
    await page.getByRole("combobox", { name: "zone" }).waitFor();
    await press(button("Capture"));
    await press(link("Count"));
    await reach(field("Condition"));
    await look("form");
    await page.keyboard.type("price <");
    await page.keyboard.press("Enter");
    await sees("cannot read the condition");
    await look("count-error");
    await press(field("Condition"), "End");
    await page.keyboard.type(" 150");
    await press(page.getByRole("checkbox", { name: "kind" }), "Space");
    await press(button("Run"));
    const text = await download(() => press(downloadLink()));
    const cheap = rows.filter(({ price }) => price < 150);
    const lines = ["budget", "family", "luxury"].map((kind) => [kind, cheap.filter((row) => row.kind === kind).length]);
    expect(text).toBe(`kind,count\n${lines.join("\n")}\n`);
    expect(await figure("Count")).toBe(cheap.length.toLocaleString("en"));
    await look("count");
  });

  test("classifies another file, with a confusion matrix", async () => {
    const cases = folder.write("new hotels.csv", hotels(200, "new").csv);
    await choose(cases);
    await capture("known", "Classify");
    await field("Predict").selectOption("kind");
    await field("Rows to classify").selectOption({ label: "new hotels.csv" });
    for (const name of ["name", "opens", "closes"]) await tick("Ignore", name);
    const { confusion } = await runLike("classify", file, cases, "--label", "kind", "--ignore", "name,opens,closes");
    const kinds = ["budget", "family", "luxury"];
    expect(await page.locator(".matrix .right").allInnerTexts()).toEqual(kinds.map((k) => String(confusion[k][k])));
    await look("classify");
  });

  test("approximates, with four bars a class, and finds reducts and rules", async () => {
    await capture("rough", "Rough sets");
    const ignored = ["name", "opens", "closes", "noise", "zone", "distance"];
    for (const name of ignored) await tick("Ignore", name);
    const { classes } = await runLike("rough", "approximate", file, "--ignore", ignored.join());
    const { certainLower, possibleLower, certainUpper, possibleUpper } = classes.luxury;
    expect(await page.getByRole("region", { name: "Class luxury" }).locator(".figure").allInnerTexts()).toEqual(
      [certainLower, possibleLower, certainUpper, possibleUpper].map((count) => count.toLocaleString("en")),
    );
    await look("rough");
    for (const command of ["Reducts", "Rules"]) {
      await link(command).click();
      await downloadLink().waitFor({ state: "detached" });
      await runLike("rough", command.toLowerCase(), file, "--ignore", ignored.join());
      await look(command.toLowerCase());
    }
  });

  test("finds the top k, in parallel coordinates, and fills the form again from the list of jobs", async () => {
    await capture("hotels", "Top k");
    for (const name of ["price", "distance", "noise"]) await tick("Less is better", name);
    for (const name of ["stars", "rating"]) await tick("More is better", name);
    await field("Name by").selectOption("name");
    const { top } = await runLike(
      "tkd",
      file,
      "--min",
      "price,distance,noise",
      "--max",
      "stars,rating",
      "--id",
      "name",
    );
    expect(await page.locator(".chart [aria-label=line]:not([stroke-dasharray]) path").count()).toBe(10);
    expect(await page.getByRole("row").nth(1).innerText()).toContain(top[0].id);
    await look("tkd");

    await link("Jobs").click();
    await link("tkd: hotels").waitFor();
    await look("jobs");
    await link("tkd: hotels").click();
    await link("Change it and run it again").click();
    await page.getByRole("checkbox", { name: "noise", checked: true }).waitFor();
  });

  test("groups intervals, on a timeline", async () => {
    await capture("seasons", "Intervals");
    await field("Start").selectOption("opens");
    await field("End").selectOption("closes");
    await tick("Keep apart by", "kind");
    const { groups } = await runLike("intervals", file, "--start", "opens", "--end", "closes", "--by", "kind");
    expect(await page.locator(".chart [aria-label=rect] rect").count()).toBe(groups);
    await look("intervals");
  });

  test("shows a running job's progress and cancels it, and shows the cluster", async () => {
    await capture("held", "Count");
    await expect.poll(async () => (await server.get("cluster")).busy, { timeout: 60_000 }).toBe(false);
    const { ranks } = await server.get("cluster");
    process.kill(ranks[1].pid, "SIGSTOP");
    await button("Run").click();
    await page.getByRole("progressbar", { name: /Running: \w+, \d+%/ }).waitFor();
    await look("running");
    await button("Cancel").click();
    await sees("This job was cancelled");
    await look("cancelled");
    await link("Cluster").click();
    await page.locator(".figures div", { hasText: /Restarts\s*1/ }).waitFor();
    expect(await page.locator(".loads li").allInnerTexts()).toEqual(
      [0, 1].map((rank) => expect.stringMatching(`Rank ${rank}`)),
    );
    await look("cluster");
  });

  test("says what is wrong with a file, and takes the option that settles it", async () => {
    await choose(folder.write("days.csv", "day,n\n03/04/2020,1\n05/06/2020,2\n"));
    await button("Capture").click();
    await page
      .getByRole("alert")
      .filter({ hasText: /days\.csv.*--date-order/ })
      .waitFor();
    await page.getByText("How to read the file").click();
    await look("capture-error");
    await field("Date order").selectOption("dmy");
    await button("Capture").click();
    await sees("2020-04-03");
  });

  test("keeps names and cells as text, in the page and in the download", async () => {
    const [name, cell] = ['<img src=x onerror="throw 1">', "=1+1<script>throw 2</script>"];
    const table = `"${name.replaceAll('"', '""')}","a,b",2\n${cell},1,5\n${cell},2,6\n`;
    await capture("markup", "Top k", folder.write("<b>bold.csv", table));
    await tick("Less is better", "a,b");
    await tick("More is better", "2");
    await field("Name by").selectOption({ label: name });
    await button("Run").click();
    expect(await download()).toContain(`'${cell}`);
    await sees(cell);
    await link("Columns").click();
    await page.getByRole("heading", { name }).waitFor();
    await link("Data").click();
    await link("<b>bold.csv").waitFor();
    await look("data");

    page.once("dialog", (dialog) => dialog.accept());
    await button("Delete the dataset markup").click();
    await link("markup").waitFor({ state: "detached" });
    await page.goto(`${server.url}/#/datasets/markup`);
    await sees('there is no dataset "markup"');
  });

  test("says when the server has gone", async () => {
    await link("Cluster").click();
    await sees("Rank 1");
    await server.stop();
    await sees("The server does not answer");
    await look("gone");
  });
});
