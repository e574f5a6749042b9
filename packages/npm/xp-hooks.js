#!/usr/bin/env node
// Runs the program from this platform's package. Git's hooks call that program directly, without Node.
const { spawnSync } = require("node:child_process")

const platformPackage = `xp-hooks-${process.platform}-${process.arch}`

/**
 * Ends with the exit code that means "could not decide".
 * @param {string} message
 * @returns {never}
 */
function fail(message) {
  console.error(`xp-hooks: ${message}`)
  process.exit(2)
}

/** @returns {string} */
function findProgram() {
  try {
    return require.resolve(`${platformPackage}/bin/xp-hooks${process.platform === "win32" ? ".exe" : ""}`)
  } catch {
    fail(`the package ${platformPackage} is missing. Install xp-hooks again, with its optional dependencies.`)
  }
}

const program = findProgram()
// Ctrl-C reaches the program too, and this process waits while it cleans up.
process.on("SIGINT", () => {})
const { error, signal, status } = spawnSync(program, process.argv.slice(2), { stdio: "inherit" })
if (error) fail(`cannot run ${program}: ${error.message}`)
if (status === null) fail(`stopped by ${signal}`)
process.exit(status)
