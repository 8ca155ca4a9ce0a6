// conform opens your app through this file, types into it, and reads its visible text. The arguments start your server.
import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { servePage } from "claude-conform";
import { chromium } from "playwright-core";

// With none of these, Playwright takes the browser that it has installed.
const BROWSERS = [
  "/usr/bin/chromium",
  "/usr/bin/google-chrome",
  "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
  "C:/Program Files (x86)/Microsoft/Edge/Application/msedge.exe",
];

async function open() {
  const port = process.env.CONFORM_PORT;
  const server = spawn(process.argv[2], process.argv.slice(3), { env: { ...process.env, PORT: port }, stdio: ["ignore", 2, 2] });
  // A server outlives its page, and would keep its CLI running.
  process.on("exit", () => server.kill());
  const browser = await chromium.launch({ executablePath: BROWSERS.find(existsSync) });
  const page = await browser.newPage();
  for (const limit = Date.now() + 45_000; Date.now() < limit; await page.waitForTimeout(200)) {
    if (await page.goto(`http://localhost:${port}`).catch(() => null)) return page;
  }
  throw new Error(`nothing answers on port ${port}; have your server listen on the port in the variable PORT`);
}

// Each part is a selector. Scenarios that need a button are skipped without it.
await servePage(open, {
  input: "textarea, input[type=text], input:not([type]), [contenteditable=true]",
  transcript: "body",
  // send: 'role=button[name="Send"]',
  // stop: 'role=button[name="Stop"]',
  // allow: 'role=button[name="Allow"]',
  // deny: 'role=button[name="Deny"]',
  // What the page shows besides answers, of "prompts", "streaming", "thinking", "tools", "subagents" and "error".
  shows: [],
});
