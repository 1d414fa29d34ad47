#!/usr/bin/env bash
# Builds the wheel, installs it, and tests it from outside the checkout: python/test.sh PYTHON
# That interpreter needs pip, pytest, mypy, numpy, pillow, safetensors, trimesh and dask[distributed].
set -euo pipefail
python=$("${1:-python3}" -c 'import sys; print(sys.executable)')
package=$(cd "$(dirname "$0")" && pwd)
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$package/../target}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

MATURIN_PEP517_ARGS='--profile dev' "$python" -m pip wheel -q --no-deps --wheel-dir "$work" "$package"
"$python" -m pip install -q --no-deps --no-compile --target "$work/site" "$work"/objrush-*.whl
cd "$work"
for licence in LICENSE-MIT LICENSE-APACHE; do cmp site/objrush-*.dist-info/licenses/$licence "$package/../$licence"; done
grep -q '^import objrush' site/objrush-*.dist-info/METADATA
PYTHONPATH=$work/site "$python" -m pytest -q -p no:cacheprovider "$package/tests"
