#!/usr/bin/env bash
# Installs those of the Debian packages for the given groups (build, test, ci) that are missing, and says which.
set -euo pipefail

declare -A groups=(
  [build]="g++ make cmake pkg-config libeigen3-dev nlohmann-json3-dev libcli11-dev libjpeg-dev libpng-dev libtiff-dev
           libwebp-dev libexif-dev libstb-dev libheif-dev nettle-dev"
  [test]="doctest-dev libbenchmark-dev libopenmpi-dev openmpi-bin"
  [ci]="git ccache clang-format-16 clang-tidy-16 python3-venv chromium libopencv-imgcodecs-dev"
)
wanted=()
for group in "$@"; do
  read -rd '' -a names <<<"${groups[$group]}" || true
  wanted+=("${names[@]}")
done

if ! command -v apt-get >/dev/null; then
  echo "This is not Debian or Ubuntu. Going on; the build needs your system's equivalents of: ${wanted[*]}" >&2
  exit 0
fi

missing=()
for name in "${wanted[@]}"; do
  [[ $(dpkg-query -W -f '${db:Status-Status}' "$name" 2>/dev/null) == installed* ]] || missing+=("$name")
done
((${#missing[@]} > 0)) || exit 0

echo "Installing ${missing[*]}" >&2
as_root=(env DEBIAN_FRONTEND=noninteractive)
((EUID == 0)) || as_root=(sudo "${as_root[@]}")
"${as_root[@]}" apt-get update -qq
"${as_root[@]}" apt-get install -qq --yes --no-install-recommends "${missing[@]}" >/dev/null
