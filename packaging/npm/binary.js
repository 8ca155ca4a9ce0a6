// Finds the executable, which npm installs as an optional package for this platform.
"use strict";

/** @type {typeof import("./types.js").binary} */
exports.binary = () => {
  const name = `claude-conform-${process.platform}-${process.arch}`;
  try {
    return require.resolve(`${name}/conform${process.platform === "win32" ? ".exe" : ""}`);
  } catch (cause) {
    const advice = "Install claude-conform again without --omit=optional, or build it with cargo if there is no such package";
    throw new Error(`the package ${name}, which holds conform for this platform, is missing. ${advice}`, { cause });
  }
};
