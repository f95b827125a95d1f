#!/usr/bin/env bash
# Builds everything and runs the tests. Any arguments go to CMake.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/install_packages.sh build test
# Forgetting FORGERY_CUDA, which scripts/demo.sh turns off, builds the CUDA code wherever the Toolkit is present.
cmake -S . -B build -UFORGERY_CUDA -DFORGERY_BUILD_TESTS=ON "$@"
cmake --build build --parallel "$(nproc)"
ctest --test-dir build --parallel "$(nproc)" --output-on-failure --no-tests=error
