// Fills dist/, and copies in the licences. OBJRUSH_PROFILE=dev builds quickly and runs slowly.

import { execFileSync, execSync } from "node:child_process";
import { copyFileSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("..", import.meta.url));
const profile = process.env.OBJRUSH_PROFILE ?? "wasm";
const target = resolve(process.env.CARGO_TARGET_DIR ?? join(root, "../target"));

rmSync(join(root, "dist"), { recursive: true, force: true });
// Cargo runs in wasm/, whose .cargo/config.toml sets the target and turns SIMD on.
execFileSync("cargo", ["build", "--package", "objrush-wasm", "--profile", profile, "--target-dir", target], { cwd: join(root, "wasm"), stdio: "inherit" });
execSync("npm exec --no -- tsc", { cwd: root, stdio: "inherit" });

const built = join(target, "wasm32-unknown-unknown", profile === "dev" ? "debug" : profile, "objrush_wasm.wasm");
copyFileSync(built, join(root, "dist/objrush.wasm"));
for (const licence of ["LICENSE-APACHE", "LICENSE-MIT"]) copyFileSync(join(root, "..", licence), join(root, licence));
