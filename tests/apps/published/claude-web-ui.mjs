// Drives claude-web-ui in Chromium. Its page gets its libraries from node_modules, and nothing from the network.
import { spawn } from "node:child_process";
import { servePage } from "claude-conform";
import { chromium } from "playwright-core";

const LIBRARIES = {
  "cdn.tailwindcss.com": "@tailwindcss/browser/dist/index.global.js",
  "marked.min.js": "marked/lib/marked.umd.js",
  "purify.min.js": "dompurify/dist/purify.min.js",
  "highlight.min.js": "@highlightjs/cdn-assets/highlight.min.js",
};
const address = `http://127.0.0.1:${process.env.CONFORM_PORT}`;

async function open(_, cwd) {
  const env = { ...process.env, CLAUDE_WEB_CODE_RUNTIME: "cli", CLAUDE_WEB_DATA_DIR: process.env.HOME };
  spawn(`${import.meta.dirname}/venv/bin/claude-web`, ["--port", process.env.CONFORM_PORT], { cwd, env, stdio: ["ignore", 2, 2] });
  const browser = await chromium.launch({ executablePath: process.env.CHROMIUM, args: ["--disable-gpu"] });
  const page = await browser.newPage();
  await page.route(
    (url) => url.origin !== address || url.pathname === "/api/update-check",
    (route) => {
      const [, file] = Object.entries(LIBRARIES).find(([name]) => route.request().url().includes(name)) ?? [];
      return file ? route.fulfill({ path: `${import.meta.dirname}/node_modules/${file}` }) : route.abort();
    },
  );
  await page.addInitScript(() => {
    localStorage.setItem("cw_onboarded_v1", "1");
    localStorage.setItem("cw_lang", "en");
  });
  while (!(await fetch(address).catch(() => null))) await page.waitForTimeout(200);
  await page.goto(address, { timeout: 0 });
  // With no graphics card, drawing these takes most of the time.
  await page.addStyleTag({ content: "*, ::before, ::after { animation: none !important; transition: none !important }" });
  // The page is written for Tailwind 3, whose classes outrank its own. npm has a build for browsers only of 4.
  await page.addStyleTag({ content: ".hidden { display: none }" });
  await page.waitForFunction(() => localStorage.getItem("cw_seen_version"), null, { timeout: 0, polling: 100 });
  return page;
}

await servePage(open, { input: "#input", transcript: "#chatInner", stop: "#stopBtn", shows: ["prompts"] });
