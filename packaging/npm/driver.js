// The loop of a driver, for `conform test --driver`.
"use strict";
const { createInterface } = require("node:readline");

/** @param {unknown} error */
function fail(error) {
  console.error(error);
  process.exit(1);
}

/** @type {typeof import("./types.js").serve} */
exports.serve = async (driver) => {
  const write = process.stdout.write.bind(process.stdout);
  // The client's own logging must not land among the answers.
  process.stdout.write = process.stderr.write.bind(process.stderr);
  /** @param {object} answer */
  const say = (answer) => write(`${JSON.stringify(answer)}\n`);
  let isOpen = false;
  try {
    for await (const line of createInterface({ input: process.stdin })) {
      const { type, ...action } = JSON.parse(line);
      if (type === "hello") {
        const { answer, interrupt, resume, setModel, setMode, promptWith: attach, alwaysAllows } = driver;
        const abilities = { answer, interrupt, resume, "set-model": setModel, "set-mode": setMode, attach, "always-allow": alwaysAllows };
        const can = Object.entries(abilities).flatMap(([name, has]) => (has ? [name] : []));
        say({ version: 1, shows: driver.shows ?? ["text"], lacks: driver.lacks, can, options: driver.takesOptions });
      } else if (type === "open") {
        isOpen = true;
        if (driver.takesOptions) driver.configure?.(action.options ?? {});
        await (action.resume ? driver.resume?.(action.cli, action.cwd) : driver.open(action.cli, action.cwd));
      } else if (type === "prompt") {
        // It may last as long as the turn, during which conform has more to ask.
        const turn = action.attachments ? driver.promptWith?.(action.text, action.attachments) : driver.prompt(action.text);
        Promise.resolve(turn).catch(fail);
      } else if (type === "answer") {
        const { call, ...decision } = action;
        await driver.answer?.(call, decision);
      } else if (type === "interrupt") {
        // A CLI that is wedged never answers, and a request fails when the CLI dies.
        Promise.resolve(driver.interrupt?.()).catch(console.error);
      } else if (type === "set-model") {
        await driver.setModel?.(action.model);
      } else if (type === "set-mode") {
        await driver.setMode?.(action.mode);
      } else if (type === "view") {
        say({ id: action.id, view: await driver.view() });
      } else if (type === "close" && isOpen) {
        await driver.close?.();
      }
    }
  } catch (error) {
    fail(error);
  }
};
