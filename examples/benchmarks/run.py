#!/usr/bin/env python3
"""Builds and runs the benchmarks in this folder, checks their results, and prints the tables."""

import argparse
import json
import re
import subprocess
import sys
from pathlib import Path

from report import print_report
from results import Results

FOLDER = Path(__file__).resolve().parent
BUILD = FOLDER / "build"


def build(architecture: str, prefixes: list[Path]) -> str:
    """Gives the log of this build and the earlier ones, since ptxas speaks only when a file is compiled."""
    from_pip = [Path(packages, "nvidia", "cudnn") for packages in sys.path]
    search = ";".join(str(prefix.resolve()) for prefix in [*prefixes, *from_pip] if prefix.is_dir())
    settings = [f"-DCMAKE_CUDA_ARCHITECTURES={architecture}", f"-DCMAKE_PREFIX_PATH={search}"]
    log = FOLDER / "build.log"
    for command in (
        ["cmake", "-G", "Ninja", "-S", str(FOLDER), "-B", str(BUILD), *settings],
        ["ninja", "-C", str(BUILD)],
    ):
        done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
        with log.open("a") as file:
            file.write(done.stdout)
        if done.returncode != 0:
            sys.exit(re.sub(r"^(\[\d+/\d+\]|ptxas info|\s+\d+ bytes stack).*\n", "", done.stdout, flags=re.MULTILINE))
    return log.read_text()


def run_harness(words: list[str], results: Results) -> bool:
    done = subprocess.run([BUILD / "benchmarks", *words], stdout=subprocess.PIPE, text=True, check=False)
    for line in done.stdout.splitlines():
        results.read_harness_line(line)
    return done.returncode == 0


def measure(names: list[str], builds: dict[str, int], flags: list[str], results: Results) -> None:
    """One process runs them all, because CUDA is slow to start. After a crash, a new one takes the rest."""
    while names and not run_harness([*flags, *names], results):
        unfinished = [name for name in names if len(results.rates.get(name, {})) < builds[name]]
        results.failures.append(f"{(unfinished or names[-1:])[0]}: the harness stopped")
        names = unfinished[1:]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", metavar="REGEX", help="the benchmarks whose names contain a match")
    parser.add_argument("--no-peers", action="store_true", help="leave out NPP and cuDNN")
    parser.add_argument("--prefix", type=Path, action="append", default=[], help="a folder that holds NPP or cuDNN")
    parser.add_argument("--arch", default="native", help="the GPU to compile for, such as 90")
    parser.add_argument("--build-only", action="store_true")
    options = parser.parse_args()

    manifest = json.loads((FOLDER / "manifest.json").read_text())
    names = [name for name in manifest["benchmarks"] if re.search(options.only, name)]
    if not names:
        parser.error(f"--only matches none of: {' '.join(manifest['benchmarks'])}")
    results = Results(manifest["variants"])
    results.read_build_log(build(options.arch, options.prefix))
    if options.build_only:
        return 0
    if not run_harness(["ceilings"], results):
        return 1
    measure(names, manifest["builds"], ["--no-peers"] if options.no_peers else [], results)
    print_report(results)
    return 1 if results.failures else 0


if __name__ == "__main__":
    sys.exit(main())
