// Finds the executable, which npm installs as an optional package for this platform.
"use strict";

/** @param {string} name @returns {string[]} */
function installed(name) {
  try {
    return [require.resolve(`${name}/conform${process.platform === "win32" ? ".exe" : ""}`)];
  } catch {
    return [];
  }
}

function isMusl() {
  const report = /** @type {{header: {glibcVersionRuntime?: string}}} */ (process.report.getReport());
  return process.platform === "linux" && !report.header.glibcVersionRuntime;
}

/** @type {typeof import("./types.js").binary} */
exports.binary = () => {
  const name = `claude-conform-${process.platform}-${process.arch}`;
  // A package manager that ignores `libc` installs both.
  const [first, musl] = [name, `${name}-musl`].flatMap(installed);
  if (first) return musl && isMusl() ? musl : first;
  const advice = "Install claude-conform again without --omit=optional, or build it with cargo if there is no such package";
  throw new Error(`the package ${name}${isMusl() ? "-musl" : ""}, which holds conform for this platform, is missing. ${advice}`);
};
