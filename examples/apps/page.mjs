import { spawn } from "node:child_process";
import { servePage } from "claude-conform";
import { chromium } from "playwright-core";

async function open() {
  spawn(process.argv[2], process.argv.slice(3), { stdio: ["ignore", 2, 2] });
  const browser = await chromium.launch({ executablePath: process.env.CHROMIUM });
  const page = await browser.newPage();
  const address = `http://127.0.0.1:${process.env.CONFORM_PORT}`;
  while (!(await page.goto(address).catch(() => null))) await page.waitForTimeout(200);
  return page;
}

await servePage(open, { input: "textarea", transcript: "main", stop: "#stop", allow: "#allow", deny: "#deny" });
