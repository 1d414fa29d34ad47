#!/usr/bin/env bash
# Times loads from C beside loads from Rust, in turns: capi/benchmark/run.sh FILE…
set -euo pipefail
capi=$(cd "$(dirname "$0")/.." && pwd)
target=${CARGO_TARGET_DIR:-$capi/../target}
built=$target/release
cargo build -q --release --manifest-path "$capi/../Cargo.toml" --package objrush-c --target-dir "$target" --lib --example time_load
cc -O2 -I"$capi/include" "$capi/benchmark/time_load.c" -L"$built" -Wl,-rpath,"$built" -lobjrush -o "$built/time_load_c"

for file in "$@"; do
    for _ in 1 2 3 4 5; do
        "$built/time_load_c" "$file" 5 | sed 's/^/C /'
        "$built/examples/time_load" "$file" 5 | sed 's/^/Rust /'
    done | sort -k2,2g | awk -v file="$file" '
        { seconds[$1, ++runs[$1]] = $2; if (NR > 1 && $3 != positions) differ = 1; positions = $3 }
        END {
            if (differ || runs["C"] != 25 || runs["Rust"] != 25) { print file ": the loads failed or differ"; exit 1 }
            printf "%s: best and median of 25: C %.4f %.4f s, Rust %.4f %.4f s, ratio %.3f %.3f\n", file,
                seconds["C", 1], seconds["C", 13], seconds["Rust", 1], seconds["Rust", 13],
                seconds["C", 1] / seconds["Rust", 1], seconds["C", 13] / seconds["Rust", 13]
        }'
done
