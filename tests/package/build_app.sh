#!/usr/bin/env bash
# Builds the application in Debug in FOLDER, with the CMake arguments that follow, and checks what it finds and links.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
folder=$1
shift

cmake -S "$here/app" -B "$folder" -DCMAKE_BUILD_TYPE=Debug "$@" >/dev/null
cmake --build "$folder" --parallel "$(nproc)" --target app plugin >/dev/null
verdict=$("$folder/app" "$here/../../examples/photos/forged.jpg")
[[ $verdict == forged ]] || { echo "the application says '$verdict' of a forged photo" >&2; exit 1; }
if ldd "$folder/app" | grep -E 'libcu(da|dnn|blas)|libmpi'; then
  echo "an application on the CPU links the libraries above" >&2
  exit 1
fi
