#!/usr/bin/env bash
# Checks that linking the component `cuda` of the build in the given folder is all that an application has to do.
set -euo pipefail
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

cmake --install "$1" --prefix "$work/prefix" >/dev/null
cmake -S "$(dirname "$0")" -B "$work/app" -DCMAKE_PREFIX_PATH="$work/prefix" >/dev/null
cmake --build "$work/app" >/dev/null
"$work/app/app" | grep -E 'cuda:0/|no NVIDIA driver|could not find a GPU'
if ldd "$work/app/app" | grep -E 'libcu(da|dnn|blas)'; then
  echo "the libraries above are loaded before a GPU is asked for" >&2
  exit 1
fi
