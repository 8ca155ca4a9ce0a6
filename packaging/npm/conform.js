#!/usr/bin/env node
// The `conform` command: hands over to the executable for this platform.
"use strict";
const { spawn } = require("node:child_process");
const { binary } = require("./binary.js");

/** @param {unknown} error @returns {never} */
function fail(error) {
  console.error(`error: ${error instanceof Error ? error.message : error}`);
  process.exit(2);
}

/** @param {string} path @param {string[]} args */
function start(path, args) {
  const child = spawn(path, args, { stdio: "inherit" });
  /** @type {NodeJS.Signals[]} */
  const signals = process.platform === "win32" ? ["SIGINT"] : ["SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM", "SIGUSR2"];
  // On Windows the console gives Ctrl-C to the child too, and `kill` would leave it no time to clean up.
  for (const signal of signals) process.on(signal, () => process.platform === "win32" || child.kill(signal));
  child.on("error", fail).on("exit", (status, signal) => {
    process.exitCode = status ?? 2;
    if (signal) process.removeAllListeners(signal).kill(process.pid, signal);
  });
}

try {
  const [path, args] = [binary(), process.argv.slice(2)];
  // From Node.js 22.15, conform takes this process's place, and so gets every signal itself.
  if (process.execve && process.platform !== "win32") process.execve(path, [path, ...args], process.env);
  start(path, args);
} catch (error) {
  fail(error);
}
