#!/usr/bin/env node
// The outrigger command, for those who install it with npm.
const { spawn } = require("node:child_process");
const { constants } = require("node:os");
const program = require("./program.cjs");

if (!require("node:path").isAbsolute(program)) {
  console.error(`outrigger: there is no package for ${process.platform} on ${process.arch}, or it was left out. Build it with Go.`);
  process.exit(1);
}
const child = spawn(program, process.argv.slice(2), { stdio: "inherit" });
process.on("SIGINT", () => {}); // a terminal sends it to both
process.on("SIGTERM", () => child.kill());
child.on("exit", (code, signal) => process.exit(signal ? 128 + constants.signals[signal] : (code ?? 1)));
