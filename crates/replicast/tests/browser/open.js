// Opens reports in headless Chromium as a reader would, and prints what it saw as JSON, one entry for each.
//
//     node open.js [--screenshots DIR] REPORT.html...

import { existsSync } from "node:fs";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { parseArgs } from "node:util";

import puppeteer from "puppeteer-core";

/** @typedef {import("puppeteer-core").Page} Page */

const DESKTOP = { width: 1200, height: 900 };
const PHONE = { width: 375, height: 740 };
const PAPER = { width: 720, height: 1000 };

const { values, positionals } = parseArgs({ options: { screenshots: { type: "string" } }, allowPositionals: true });

const executablePath = (process.env.PATH ?? "")
  .split(path.delimiter)
  .flatMap((folder) => ["chromium", "chromium-browser", "google-chrome"].map((name) => path.join(folder, name)))
  .find(existsSync);

/**
 * Points at the last timeline, drags across it and double-clicks.
 * @param {Page} page
 */
const explore = async (page) => {
  const figure = (await page.$$("figure.timeline")).at(-1);
  if (!figure) return null;
  await page.waitForSelector("figure.timeline.live");
  const plot = await figure.$(".plot");
  await plot?.scrollIntoView();
  const box = await plot?.boundingBox();
  if (!box) throw new Error("the timeline has no plot");
  /** @type {(share: number) => Promise<void>} */
  const moveTo = (share) => page.mouse.move(box.x + box.width * share, box.y + box.height / 2);
  const axis = () => figure.$eval(".times", (times) => [...times.children].map((label) => label.textContent));
  const readout = () => figure.$eval("output", (output) => output.textContent);

  const whole = await axis();
  await moveTo(0.5);
  const pointed = await readout();
  const cursors = (await page.$$("figure.pointing")).length;
  await moveTo(0.3);
  await page.mouse.down();
  await moveTo(0.4);
  await page.mouse.up();
  await moveTo(0.5);
  const [zoomed, pointedZoomed] = [await axis(), await readout()];
  await shoot(page, "zoomed", false);
  await page.mouse.click(box.x + 10, box.y + 10, { count: 2 });
  return { whole, pointed, cursors, zoomed, pointedZoomed, restored: await axis() };
};

/** @type {(page: Page, name: string, fullPage?: boolean) => Promise<void>} */
const shoot = async (page, name, fullPage = true) => {
  if (!values.screenshots) return;
  const report = page.url().split("/").at(-2);
  await page.screenshot({ path: `${values.screenshots}/${report}-${name}.png`, fullPage });
};

/** @type {(page: Page, file: string) => Promise<object>} */
const visit = async (page, file) => {
  const url = pathToFileURL(file).href;
  /** @type {string[]} */
  const problems = [];
  page.on("console", (message) => problems.push(`console: ${message.text()}`));
  page.on("pageerror", (error) => problems.push(`error: ${error}`));
  page.on("request", (request) => {
    if (request.url() !== url && !request.url().startsWith("data:")) problems.push(`request: ${request.url()}`);
  });
  await page.setViewport(DESKTOP);
  await page.goto(url);
  const timeline = await explore(page);
  const text = await page.$eval("main", (main) => main.innerText);
  await page.evaluate(() => scrollTo(0, 0));
  await shoot(page, "desktop");

  await page.setViewport(PHONE);
  await page.emulateMediaFeatures([{ name: "prefers-color-scheme", value: "dark" }]);
  const phoneOverflow = await page.$eval("html", (html) => html.scrollWidth - html.clientWidth);
  await shoot(page, "phone-dark");

  await page.setViewport(PAPER);
  await page.emulateMediaType("print");
  await shoot(page, "print");

  await page.emulateMediaType("screen");
  await page.setJavaScriptEnabled(false);
  await page.setViewport(DESKTOP);
  await page.goto(url);
  const shapesWithoutScript = (await page.$$("figure svg :is(polyline, circle, rect)")).length;
  await shoot(page, "dark-no-script");
  return { problems, text, timeline, phoneOverflow, shapesWithoutScript };
};

// CI containers run as root, where Chromium has no sandbox. The pages are the test's own.
const browser = await puppeteer.launch({ executablePath, pipe: true, args: ["--no-sandbox"] });
try {
  const seen = [];
  for (const file of positionals) seen.push(await visit(await browser.newPage(), file));
  console.log(JSON.stringify(seen));
} finally {
  await browser.close();
}
