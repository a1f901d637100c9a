"""Translates the differential tests into a folder that builds and runs without Systole, wherever it is moved."""

import argparse
import os
import shutil
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from differential import SUPPORT, Test, TestFailedError, call, sources_in

TESTS = SUPPORT.parent


def gather(systole: Path, cuda: Path, folder: Path, source: Path) -> bool:
    """Fills tests/NAME with the source, the output of its original build, and its translation or else the error."""
    home = folder / "tests" / source.stem
    home.mkdir(parents=True)
    test = Test(Path(shutil.copy(source, home)))
    flags = [*test.compiler_flags(), "-DSYSTOLE_ENABLED", f"-I{cuda / 'include'}"]
    if source.suffix == ".cu":
        flags += [f"--cuda-path={cuda}", "--cuda-host-only", "-nocudalib", "-Wno-unknown-cuda-version"]
    try:
        call(systole, test.source, "-o", home, *test.translator_options(), "--", *flags)
        if source.parent.name == "gpu":
            shutil.copy(source.with_suffix(".expected"), home / "expected")
        else:
            with tempfile.TemporaryDirectory() as scratch:
                (home / "expected").write_text(test.original_output(Path(scratch, "original")))
    except TestFailedError as failure:
        (home / "error").write_text(str(failure))
        print(f"{source.name}: {failure}", file=sys.stderr)
        return False
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="its earlier contents are replaced")
    parser.add_argument("--systole", type=Path, required=True)
    parser.add_argument("--cuda", type=Path, required=True, help="the toolkit, for its headers")
    parser.add_argument("--sources", type=Path, help="gather the tests in this folder instead")
    options = parser.parse_args()

    folder: Path = options.folder
    for part in ("build", "runtime", "support", "tests"):
        shutil.rmtree(folder / part, ignore_errors=True)
    for tree in ("runtime/include", "runtime/src"):
        shutil.copytree(TESTS.parent / tree, folder / tree)
    shutil.copytree(SUPPORT, folder / "support", ignore=shutil.ignore_patterns("*.py", "__pycache__"))
    shutil.copy(SUPPORT / "differential.py", folder)
    shutil.copy(SUPPORT / "run_on_gpu.py", folder / "run")
    shutil.copy(TESTS / "gpu/project.cmake", folder / "CMakeLists.txt")

    suites = [options.sources] if options.sources else [TESTS / "differential", TESTS / "gpu"]
    sources = [source for suite in suites for source in sources_in(suite)]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        gathered = list(pool.map(partial(gather, options.systole, options.cuda.resolve(), folder), sources))
    print(f"{sum(gathered)} of {len(sources)} tests gathered in {folder}")
    return 0 if all(gathered) else 1


if __name__ == "__main__":
    sys.exit(main())
