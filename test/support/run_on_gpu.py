#!/usr/bin/env python3
"""Builds the differential tests that were gathered in this folder, and runs them on the GPU."""

import argparse
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from differential import Test, TestFailedError, sources_in

FOLDER = Path(__file__).resolve().parent
BUILD = FOLDER / "build"


def build(tests: list[Test], architecture: str) -> bool:
    """Builds as many as it can; a test that does not build leaves no program."""
    names = [test.source.stem for test in tests if not test.source.with_name("error").exists()]
    settings = [f"-DCMAKE_CUDA_ARCHITECTURES={architecture}", f"-DTESTS={';'.join(names)}"]
    subprocess.run(["cmake", "-GNinja", "-S", FOLDER, "-B", BUILD, *settings], stdout=subprocess.DEVNULL, check=True)
    done = subprocess.run(["ninja", "-C", BUILD, "-k0"], stdout=subprocess.PIPE, text=True, check=False)
    print(re.sub(r"^(\[\d+/\d+\]|ninja: Entering).*\n", "", done.stdout, flags=re.MULTILINE), end="", flush=True)
    return done.returncode == 0


def passes(sanitizers: list[str], every_plan: bool, test: Test) -> bool:
    program, error = BUILD / test.source.stem, test.source.with_name("error")
    sanitizer = ["compute-sanitizer", "--error-exitcode", "1", "--log-file", "/dev/stderr", "--print-limit", "3"]
    tools = [tool for tool in sanitizers if tool in (test.directives("sanitize") or sanitizers)]
    commands: list[list[str | Path]] = [[*sanitizer, "--tool", tool, program] for tool in tools] or [[program]]
    try:
        if not program.exists():
            raise TestFailedError(error.read_text() if error.exists() else "it did not build")
        for command in commands:
            test.check(command, test.source.with_name("expected").read_text(), every_plan=every_plan)
    except TestFailedError as failure:
        print(f"{test.source.name}: {failure}", flush=True)
        return False
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", metavar="REGEX", help="the tests whose names contain a match")
    parser.add_argument(
        "--sanitize",
        action="append",
        default=[],
        choices=["memcheck", "racecheck", "synccheck", "initcheck"],
        help="run under this tool of compute-sanitizer; may be repeated",
    )
    parser.add_argument("--first-plan", action="store_true", help="leave out the other plans")
    parser.add_argument("--arch", default="native", help="the GPU to compile for, such as 90")
    parser.add_argument("--build-only", action="store_true")
    options = parser.parse_args()

    homes = [home for home in sorted((FOLDER / "tests").iterdir()) if re.search(options.only, home.name)]
    tests = [Test(source) for home in homes for source in sources_in(home) if source.stem == home.name]
    if not tests:
        parser.error("--only matches no test")
    built = build(tests, options.arch)
    if options.build_only:
        return 0 if built else 1
    alone = [test for test in tests if test.directives("alone") == ["yes"]]
    check = partial(passes, options.sanitize, not options.first_plan)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        passed = sum(pool.map(check, [test for test in tests if test not in alone]))
    passed += sum(map(check, alone))
    print(f"{passed} passed, {len(tests) - passed} failed")
    return 0 if built and passed == len(tests) else 1


if __name__ == "__main__":
    sys.exit(main())
