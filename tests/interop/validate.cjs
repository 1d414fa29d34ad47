// Prints the Khronos validator's errors in the given glTF files, and fails if there are any.
const fs = require("fs");
const path = require("path");
const validator = require("gltf-validator");

(async () => {
  for (const file of process.argv.slice(2)) {
    const read = async (uri) => new Uint8Array(fs.readFileSync(path.resolve(path.dirname(file), decodeURIComponent(uri))));
    const report = await validator.validateBytes(new Uint8Array(fs.readFileSync(file)), { externalResourceFunction: read });
    for (const issue of report.issues.messages.filter((issue) => issue.severity === 0)) {
      console.log(`${file}: ${issue.code} at ${issue.pointer}: ${issue.message}`);
      process.exitCode = 1;
    }
  }
})();
