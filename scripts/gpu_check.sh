#!/usr/bin/env bash
# Checks and times the CUDA back end on a GPU host, which needs only a driver and PyTorch with its CUDA 13 wheels.
#
#   scripts/gpu_check.sh pack             on a machine where scripts/test.sh has run: gathers the programs
#   scripts/gpu_check.sh run [FOLDER]     on the host, with this tree and build/gpu-check.tar.gz: logs go to FOLDER
#   scripts/gpu_check.sh rehearse         the same steps without a GPU, at toy sizes
set -euo pipefail
cd "$(dirname "$0")/.."
archive=build/gpu-check.tar.gz
bundle=$(mktemp -d)
trap 'rm -rf "$bundle"' EXIT

pack() {
  mkdir "$bundle/lib"
  for program in forgery forgery_bench test_cuda; do strip -o "$bundle/$program" "build/bin/$program"; done
  # The host's own C and C++ runtimes serve, as long as they are no older than this machine's.
  ldd "$bundle"/forgery* "$bundle/test_cuda" | awk '$2 == "=>" { print $3 }' | sort -u |
    grep -vE '/lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+)\.so' | xargs cp -L -t "$bundle/lib"
  tar -czf "$archive" -C "$bundle" .
  du -m "$archive"
}

run() {
  tar -xzf "$archive" -C "$bundle"
  "${PYTHON:-python3}" bench/gpu_check.py "$bundle" "$@"
}

case ${1:-} in
  pack) pack ;;
  run) run "${2:-build/gpu-check-logs}" ;;
  rehearse) cp build/bin/test_cuda_emulated "$bundle" && run build/gpu-check-logs --rehearse ;;
  *) sed -n '2,6s/^# \?//p' "$0" >&2; exit 2 ;;
esac
