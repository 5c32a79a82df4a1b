// The path of the outrigger program, for a shell that was installed as a package. A release's
// own tarball has it beside this file, and one from a registry in its system's package.
const { existsSync } = require("node:fs");
const { join } = require("node:path");

const name = process.platform === "win32" ? "outrigger.exe" : "outrigger";

/** @returns {string} */
function find() {
  if (existsSync(join(__dirname, name))) return join(__dirname, name);
  try {
    return require.resolve(`outrigger-${process.platform}-${process.arch}/${name}`);
  } catch {
    return name; // on the PATH, for a system that has no package
  }
}

module.exports = find();
