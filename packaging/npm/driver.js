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
        const can = /** @type {const} */ (["answer", "interrupt", "resume"]).filter((name) => driver[name]);
        say({ version: 1, shows: driver.shows ?? ["text"], lacks: driver.lacks, can });
      } else if (type === "open") {
        isOpen = true;
        await (action.resume ? driver.resume?.(action.cli, action.cwd) : driver.open(action.cli, action.cwd));
      } else if (type === "prompt") {
        // It may last as long as the turn, during which conform has more to ask.
        Promise.resolve(driver.prompt(action.text)).catch(fail);
      } else if (type === "answer") {
        const { call, ...decision } = action;
        await driver.answer?.(call, decision);
      } else if (type === "interrupt") {
        await driver.interrupt?.();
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
