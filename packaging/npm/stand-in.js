// A stand-in for the CLI that plays a capture.
"use strict";
const { spawnSync } = require("node:child_process");
const { mkdtempSync, rmSync } = require("node:fs");
const { tmpdir } = require("node:os");
const { join } = require("node:path");
const { fileURLToPath } = require("node:url");
const { binary } = require("./binary.js");

/** @param {string[]} args */
function shim(...args) {
  const ran = spawnSync(binary(), ["shim", ...args], { encoding: "utf8" });
  if (ran.error) throw ran.error;
  return ran;
}

/** @param {string} folder */
function faultsIn(folder) {
  const verified = shim(folder, "--verify");
  return verified.status === 0 ? "" : verified.stdout + verified.stderr || "conform was killed";
}

/** @type {typeof import("./types.js").play} */
exports.play = async (capture, test, { faults = [], seed, lenient, pace, timeout } = {}) => {
  const flags = [`--play=${typeof capture === "string" ? capture : fileURLToPath(capture)}`];
  flags.push(...faults.map((fault) => `--fault=${fault}`));
  for (const [name, value] of Object.entries({ seed, lenient, pace, timeout })) {
    if (value !== undefined && value !== false) flags.push(value === true ? `--${name}` : `--${name}=${value}`);
  }
  const folder = mkdtempSync(join(tmpdir(), "conform-"));
  try {
    const written = shim(folder, ...flags);
    if (written.status !== 0) throw new Error(written.stderr.trim());
    process.stderr.write(written.stderr);
    let result;
    try {
      result = await test(written.stdout.replace(/\r?\n$/, ""));
    } catch (error) {
      // A departure is often why the client failed.
      process.stderr.write(faultsIn(folder));
      throw error;
    }
    const report = faultsIn(folder);
    if (report) throw new Error(report);
    return result;
  } finally {
    try {
      rmSync(folder, { recursive: true, force: true });
    } catch {
      // Windows can't remove a stand-in that a failed test has left running.
    }
  }
};
