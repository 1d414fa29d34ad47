#!/usr/bin/env bash
# Checks the header, installs the library, and runs C and C++ programs and the manual's snippets against it under
# AddressSanitizer.
# It needs cbindgen 0.28 or later, CMake, pkg-config and a C and C++ compiler.
set -euo pipefail
cd "$(dirname "$0")/.."
target=${CARGO_TARGET_DIR:-$PWD/target}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
flags="-Wall -Wextra -Wpedantic -Werror -g -fsanitize=address,undefined -fno-sanitize-recover=all"

# To update the header: cbindgen capi -o capi/include/objrush.h
cbindgen --quiet capi | diff -u capi/include/objrush.h -

cmake -S capi -B "$work/build" -DOBJRUSH_PROFILE=dev -DOBJRUSH_TARGET_DIR="$target" -DCMAKE_INSTALL_LIBDIR=lib >/dev/null
cmake --build "$work/build"
cmake --install "$work/build" --prefix "$work/installed" >/dev/null

cmake -S capi/examples -B "$work/examples" -DCMAKE_PREFIX_PATH="$work/installed" \
    -DCMAKE_C_FLAGS="$flags" -DCMAKE_CXX_FLAGS="$flags" >/dev/null
cmake --build "$work/examples" --parallel 2 >/dev/null
"$work/examples/load" samples/cube.obj | grep -x '8 positions, 6 faces, 24 corners'
"$work/examples/upload" samples/cube.obj | grep -x 'draw 36 indices from 0 with clay'

export PKG_CONFIG_PATH=$work/installed/lib/pkgconfig
# shellcheck disable=SC2046,SC2086
cc -std=c99 $flags capi/tests/interface.c $(pkg-config --cflags --libs objrush) -o "$work/interface"
LD_LIBRARY_PATH=$work/installed/lib "$work/interface" "$work"

# Each C block of the manual is the body of a function, which runs in a folder with a mesh called scan.obj.
mkdir "$work/manual"
cp samples/cube.obj "$work/manual/scan.obj"
cp samples/cube.mtl "$work/manual"
for page in README.md docs/c.md; do
    awk -v page="$page" -v stem="$work/manual/$(basename "$page" .md)" '
        /^```c$/ {
            file = stem "-" NR ".c"
            print "#include <objrush.h>\n#include <stdio.h>\nstatic objrush_error *error;\nstatic size_t count;" > file
            print "static int snippet(void) {\n#line " NR + 1 " \"" page "\"" > file
            next
        }
        /^```/ && file { print "return 0;\n}\nint main(void) { return snippet() || error; }" > file; file = "" }
        file { print > file }' "$page"
done
for snippet in "$work"/manual/*.c; do
    # shellcheck disable=SC2046,SC2086
    cc -std=c99 $flags -Wno-unused $snippet $(pkg-config --cflags --libs objrush) -o "$work/snippet"
    # The README's lines are an excerpt, which frees nothing.
    [[ $snippet == */README-* ]] && leaks=0 || leaks=1
    (cd "$work/manual" && ASAN_OPTIONS=detect_leaks=$leaks LD_LIBRARY_PATH=$work/installed/lib "$work/snippet")
done

# With the shared library gone, the same flags and the private ones link the static one.
rm "$work"/installed/lib/libobjrush.so
# shellcheck disable=SC2046
cc capi/examples/load.c $(pkg-config --static --cflags --libs objrush) -o "$work/static"
"$work/static" samples/cube.obj | grep -x '8 positions, 6 faces, 24 corners'
echo "the C interface passed"
