"""Runs one differential test in the emulator, under AddressSanitizer."""

import argparse
import sys
from pathlib import Path

from differential import Test, TestFailedError, call


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path)
    parser.add_argument("scratch", type=Path, help="the folder for the two builds")
    options = parser.parse_args()
    options.scratch.mkdir(parents=True, exist_ok=True)

    test = Test(options.source)
    program = options.scratch / "translated"
    flags = [*test.translator_options(), "-O0", "-fsanitize=address", *test.compiler_flags()]
    try:
        call("systole-cc", "--emulate", f"--keep-kernels={options.scratch}", *flags, test.source, "-o", program, "-lm")
        test.check([program], test.original_output(options.scratch / "original"))
    except TestFailedError as failure:
        sys.exit(str(failure))


if __name__ == "__main__":
    main()
