#!/usr/bin/env bash
# Checks that the build in the given folder serves an application from a moved install prefix and from a CPack archive.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

cmake --install "$1" --prefix "$work/first" >/dev/null
mv "$work/first" "$work/moved prefix"
"$work/moved prefix/bin/forgery" --version
"$here/build_app.sh" "$work/from-prefix" -DCMAKE_PREFIX_PATH="$work/moved prefix"

cpack --config "$1/CPackConfig.cmake" -B "$work/archive" >/dev/null
mkdir "$work/unpacked"
tar -xf "$work"/archive/*.tar.gz -C "$work/unpacked" --strip-components=1
"$here/build_app.sh" "$work/from-archive" -DCMAKE_PREFIX_PATH="$work/unpacked"
