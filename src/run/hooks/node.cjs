// conform has Node.js load this before the client. It leads a start of the CLI in an SDK's package to the stand-in.
"use strict";
const children = require("node:child_process");
const { realpathSync } = require("node:fs");
const Module = require("node:module");
const { basename, join } = require("node:path");

const standIn = join(__dirname, "..", "bin", process.platform === "win32" ? "claude.exe" : "claude");
const packaged = /(^|\/)@anthropic-ai\/claude-(agent-sdk|code)[^/]*\/(bin\/)?(claude|claude\.exe|cli\.js)$/;

/** @param {unknown} path */
function isPackaged(path) {
  if (typeof path !== "string" || !/[\\/](claude|claude\.exe|cli\.js)$/.test(path)) return false;
  const matches = (/** @type {string} */ path) => packaged.test(path.replaceAll("\\", "/"));
  try {
    return matches(path) || matches(realpathSync(path));
  } catch {
    return false;
  }
}

/**
 * The arguments for the stand-in, if this command starts the packaged CLI. Older SDKs run it as a script.
 * @param {string} file
 * @param {string[]} args
 */
function argumentsOfCli(file, args) {
  if (isPackaged(file)) return args;
  const isRuntime = file === process.execPath || /^(node|bun|deno)(\.exe)?$/.test(basename(String(file)));
  const script = isRuntime ? args.findIndex(isPackaged) : -1;
  return script < 0 ? undefined : args.slice(script + 1);
}

/**
 * @param {any} owner
 * @param {string} name
 * @param {(original: (...args: any[]) => any, ...args: any[]) => any} wrapper
 */
function wrap(owner, name, wrapper) {
  owner[name] = new Proxy(owner[name], { apply: (original, self, args) => wrapper(original.bind(self), ...args) });
}

// Every start that does not block comes through here.
wrap(children.ChildProcess.prototype, "spawn", (spawn, options) => {
  const args = argumentsOfCli(options?.file, options?.args?.slice(1) ?? []);
  return spawn(args ? { ...options, file: standIn, args: [standIn, ...args] } : options);
});

for (const name of ["spawnSync", "execFileSync"]) {
  wrap(children, name, (start, file, ...rest) => {
    const hasArgs = Array.isArray(rest[0]);
    const args = argumentsOfCli(file, hasArgs ? rest[0] : []);
    return args ? start(standIn, args, rest.at(-1) === rest[0] && hasArgs ? {} : rest.at(-1)) : start(file, ...rest);
  });
}
Module.syncBuiltinESMExports();

// An install with --omit=optional has no CLI, and needs none here.
wrap(Module, "_resolveFilename", (resolve, request, ...rest) => {
  try {
    return resolve(request, ...rest);
  } catch (error) {
    if (/^@anthropic-ai\/claude-agent-sdk-[^/]+\/claude(\.exe)?$/.test(request)) return standIn;
    throw error;
  }
});
