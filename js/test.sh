#!/usr/bin/env bash
# Packs the npm package, installs it outside the checkout, and tests it and the manual's snippets in Node and in headless
# Chromium. Packing runs tsc on the sources, and tests/types.ts is checked against the installed types.
# It needs Rust with the target wasm32-unknown-unknown, Node.js, and `chromium` or its path in CHROMIUM.
set -euo pipefail
cd "$(dirname "$0")"
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$PWD/../target} OBJRUSH_PROFILE=${OBJRUSH_PROFILE:-dev}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

npm install --ignore-scripts --no-package-lock --no-audit --no-fund --silent
npm pack --silent --pack-destination "$work"

cp -r tests "$work"
cp ../samples/cube.obj "$work/tests/fixtures"
export OBJRUSH_REPOSITORY=$PWD/..
node -p 'JSON.stringify({ type: "module", dependencies: require("./package.json").devDependencies })' >"$work/package.json"
cd "$work"
npm install --prefer-offline --no-audit --no-fund --silent ./objrush-*.tgz
ls node_modules/objrush/{README.md,LICENSE-MIT,LICENSE-APACHE} >/dev/null
node_modules/.bin/tsc --noEmit --strict --module nodenext --lib es2022,dom tests/types.ts
node --test --test-reporter=spec tests/*.test.js
