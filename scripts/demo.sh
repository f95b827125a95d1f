#!/usr/bin/env bash
# Builds the forgery command, and runs the bundled model on the photos given, or else on a bundled forged one.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)

"$root/scripts/install_packages.sh" build
# A first build leaves CUDA out, to be quick; one that scripts/test.sh has set up is kept as it is.
[[ -f $root/build/Makefile || -f $root/build/build.ninja ]] || cmake -S "$root" -B "$root/build" -DFORGERY_CUDA=OFF >/dev/null
echo "Building; the first time takes a minute or two" >&2
cmake --build "$root/build" --parallel "$(nproc)" --target forgery_command >/dev/null

(($# > 0)) || set -- "$root/examples/photos/forged.jpg"
"$root/build/bin/forgery" detect "$@" --out "$root/build/demo" --report "$root/build/demo/report.html"
echo "The heat maps and report.html are in $root/build/demo" >&2
