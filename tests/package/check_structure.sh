#!/usr/bin/env bash
# Checks three rules of docs/architecture.md that no compiler enforces. The argument is a build folder.
set -euo pipefail
cd "$(dirname "$0")/../.."
status=0
complain() { echo "$1" >&2; status=1; }

# Each folder of headers includes only itself and those before it.
earlier=
for folder in core backend ops nn image models data eval report train; do
  earlier="$earlier${earlier:+|}$folder"
  if grep -rE '#include <forgery/[a-z]+/' "include/forgery/$folder" | grep -vE "#include <forgery/($earlier)/"; then
    complain "$folder/ includes a later folder"
  fi
done

# The linker could hand any other visible function of an instruction set's kernels to a processor that lacks it.
mapfile -t objects < <(find "$1/src" -path '*/cpu/kernels.cpp.o')
((${#objects[@]} > 0)) || complain "found no kernel objects"
for object in "${objects[@]}"; do
  if nm -C --defined-only --extern-only "$object" | grep -vE 'install_|DW.ref|__clang_call_terminate'; then
    complain "$object shares the symbols above"
  fi
done

if nm --defined-only --extern-only "$1"/src/libforgery.* | grep stbi_; then
  complain "the library exports stb_image's symbols"
fi
exit $status
