"""Runs clang-tidy on every source of a build.

Most of its time goes to the standard headers, so the sources of one folder with the same flags are checked as one unit.
"""

import json
import os
import re
import shlex
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def flags_of(command: str) -> tuple[str, ...]:
    """Those that decide what the code means. GCC's tuning flags are unknown to clang."""
    words = shlex.split(command.replace("-isystem ", "-isystem"))
    return tuple(word for word in words if word.startswith(("-D", "-I", "-isystem", "-std", "-m")))


def check(unit: Path, flags: tuple[str, ...]) -> bool:
    command = ["clang-tidy-16", "--quiet", f"--config-file={ROOT / '.clang-tidy'}", str(unit), "--", *flags]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        print(result.stdout or result.stderr, flush=True)
    return result.returncode == 0


def main() -> int:
    build = Path(sys.argv[1])
    groups: dict[tuple[Path, tuple[str, ...]], list[Path]] = defaultdict(list)
    for entry in json.loads((build / "compile_commands.json").read_text()):
        source = Path(entry["file"])
        if source.suffix == ".cpp" or source.suffix == ".cxx":
            alone = source.suffix == ".cxx" or re.search(r"int (main|LLVMFuzzerTestOneInput)\(", source.read_text())
            groups[source if alone else source.parent, flags_of(entry["command"])].append(source)

    (build / "tidy").mkdir(exist_ok=True)
    units = [build / "tidy" / f"unit{index}.cpp" for index in range(len(groups))]
    for unit, sources in zip(units, groups.values(), strict=True):
        unit.write_text("".join(f'#include "{source}"\n' for source in sources))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        passed = list(pool.map(check, units, [flags for _, flags in groups]))
    print(f"clang-tidy is content with {sum(passed)} of {len(passed)} units")
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
