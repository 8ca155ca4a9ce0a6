// Helpers for testing a client of the Claude Code CLI with conform.
"use strict";
exports.binary = require("./binary.js").binary;
exports.play = require("./stand-in.js").play;
exports.serve = require("./driver.js").serve;
exports.servePage = require("./page.js").servePage;
