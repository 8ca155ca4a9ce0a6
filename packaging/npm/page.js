// A driver for an app in the user's own Playwright page.
"use strict";
const { setTimeout: sleep } = require("node:timers/promises");
const { serve } = require("./driver.js");

const POLL_MS = 50;
/** How long a prompt may stay in the input before it counts as not taken. */
const TAKEN_MS = 1000;

/** @type {typeof import("./types.js").servePage} */
exports.servePage = async (source, parts) => {
  if (!parts?.input || !parts.transcript) throw new TypeError("servePage needs the locators `input` and `transcript`");
  if (!parts.allow !== !parts.deny) throw new TypeError("servePage needs both `allow` and `deny`, or neither");
  /** @type {any} */
  let page;
  /** @param {import("./types.js").Part<any>} part */
  const find = (part) => (typeof part === "string" ? page.locator(part) : typeof part === "function" ? part(page) : part);
  /**
   * The first match that a person could use now. A transcript may keep the buttons of earlier requests.
   * @param {import("./types.js").Part<any> | undefined} part
   * @returns {Promise<import("./types.js").Locator | undefined>}
   */
  const usable = async (part) => {
    if (!part) return undefined;
    const at = await find(part).evaluateAll((/** @type {any[]} */ all) =>
      all.findIndex((it) => it.checkVisibility({ visibilityProperty: true }) && !it.disabled && !it.readOnly),
    );
    return at < 0 ? undefined : find(part).nth(at);
  };
  /** @param {import("./types.js").Part<any> | undefined} part */
  const awaited = async (part) => {
    for (;;) {
      const found = await usable(part);
      if (found) return found;
      await sleep(POLL_MS);
    }
  };

  let emptiesInput = false;
  /** @param {string} text */
  const isTaken = async (text) => {
    for (let waited = 0; waited < TAKEN_MS; waited += POLL_MS) {
      const values = await find(parts.input).evaluateAll((/** @type {any[]} */ all) => all.map((it) => it.value ?? it.innerText));
      if (!values.some((/** @type {string} */ value) => value.trim() === text.trim())) return (emptiesInput = true);
      await sleep(POLL_MS);
    }
    return !emptiesInput;
  };
  /**
   * An app may take no prompt during a turn. The person then tries again.
   * @param {string} text
   */
  const send = async (text) => {
    await (await awaited(parts.input)).fill(text);
    do {
      const button = await awaited(parts.send ?? parts.input);
      await (parts.send ? button.click() : button.press("Enter"));
    } while (!(await isTaken(text)));
  };

  let sending = Promise.resolve();
  await serve({
    shows: [
      "screen",
      ...(parts.shows ?? []),
      ...(parts.allow ? /** @type {const} */ (["permissions"]) : []),
      ...(parts.busy ? /** @type {const} */ (["state"]) : []),
    ],
    lacks: ["choices", ...(parts.lacks ?? [])],
    async open(cli, cwd) {
      page = await (typeof source === "function" ? source(cli, cwd) : source);
      if (!page?.locator) throw new TypeError("servePage needs a Playwright page, or a function that returns one");
    },
    prompt: (text) => (sending = sending.then(() => send(text))),
    view: async () => ({
      screen: (await find(parts.transcript).allInnerTexts()).join("\n"),
      permissions: (await usable(parts.allow)) ? ["allow"] : [],
      state: (await usable(parts.busy)) ? "streaming" : "ready",
    }),
    interrupt: parts.stop ? async () => (await awaited(parts.stop)).click() : undefined,
    answer: parts.allow ? async (_, { allow }) => (await awaited(allow ? parts.allow : parts.deny)).click() : undefined,
  });
  // Playwright ends its browsers at the exit, and conform ends the rest.
  process.exit(0);
};
