#!/usr/bin/env python3
"""Builds and runs the benchmarks in this folder, checks their results, prints the tables, and saves them."""

import argparse
import json
import os
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

from catalog import PEER_PROGRAMS, Program, programs_matching
from figures import run_of
from record import write_runs
from report import print_report
from results import Results

FOLDER = Path(__file__).resolve().parent
BUILD = FOLDER / "build"
PROGRAM_SECONDS = 60


def build(architecture: str, prefixes: list[Path]) -> str:
    """Gives the log of this build and the earlier ones, since ptxas speaks only when a file is compiled."""
    from_pip = [Path(packages, "nvidia", package) for packages in sys.path for package in ("cudnn", "cu13")]
    search = ";".join(str(prefix.resolve()) for prefix in [*prefixes, *from_pip] if prefix.is_dir())
    settings = [f"-DCMAKE_CUDA_ARCHITECTURES={architecture}", f"-DCMAKE_PREFIX_PATH={search}"]
    log = FOLDER / "build.log"
    for command in (
        ["cmake", "-G", "Ninja", "-S", str(FOLDER), "-B", str(BUILD), *settings],
        ["ninja", "-C", str(BUILD)],
    ):
        with log.open("ab") as file:  # Written as it goes, so that a build which is interrupted loses nothing.
            start = file.tell()
            done = subprocess.run(command, stdout=file, stderr=subprocess.STDOUT, check=False)
        if done.returncode != 0:
            output = log.read_bytes()[start:].decode()
            sys.exit(re.sub(r"^(\[\d+/\d+\]|ptxas info|\s+\d+ bytes stack).*\n", "", output, flags=re.MULTILINE))
    return log.read_text()


class Runner:
    """Saves after each result, so that a run which is cut short keeps what it has."""

    def __init__(self, manifest: dict[str, Any], output: Path) -> None:
        self.manifest, self.output = manifest, output
        self.results = Results(manifest["variants"])

    def save(self) -> None:
        write_runs(self.output, [run_of(self.results, self.manifest["systole"], self.manifest["predictions"])])

    def run_harness(self, words: list[str]) -> bool:
        with subprocess.Popen([BUILD / "benchmarks", *words], stdout=subprocess.PIPE, text=True) as harness:
            for line in harness.stdout or ():
                self.results.read_harness_line(line)
                self.save()
        return harness.returncode == 0

    def measure(self, names: list[str], flags: list[str]) -> None:
        """One process runs them all, because CUDA is slow to start. After a crash, a new one takes the rest."""
        while names and not self.run_harness([*flags, *names]):
            unfinished = [n for n in names if len(self.results.rates.get(n, {})) < self.manifest["builds"][n]]
            self.results.failures.append(((unfinished or names[-1:])[0], "the harness stopped"))
            self.save()
            names = unfinished[1:]

    def run_program(self, program: Program) -> None:
        variants = [variant for stem, variant in self.manifest["programs"] if stem == program.stem]
        self.results.read_program(program, {v: output_of(BUILD / f"{program.stem}-{v}") for v in variants})
        self.save()

    def run_peer(self, library: str) -> None:
        path = BUILD / f"peer-{library}"
        for line in (output_of(path) if path.exists() else "its library was not found").splitlines():
            if line.startswith("{"):
                self.results.read_harness_line(line)
            else:
                self.results.skips.add(f"{library}: {line}")
        self.save()


def output_of(program: Path) -> str:
    """With its standard error, where a fallback to the host or a failure would show."""
    try:
        done = subprocess.run([program], capture_output=True, text=True, timeout=PROGRAM_SECONDS, check=False)
    except subprocess.TimeoutExpired:
        return f"no end within {PROGRAM_SECONDS} s"
    return done.stdout + done.stderr + (f"exit status {done.returncode}" if done.returncode else "")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", metavar="REGEX", help="the benchmarks whose names contain a match")
    parser.add_argument("--output", type=Path, default=FOLDER / "results.json", help="the file for `publish`")
    parser.add_argument("--no-peers", action="store_true", help="leave out the libraries")
    parser.add_argument("--prefix", type=Path, action="append", default=[], help="a folder that holds NPP or cuDNN")
    parser.add_argument("--arch", default="native", help="the GPU to compile for, such as 90")
    parser.add_argument("--build-only", action="store_true")
    options = parser.parse_args()

    manifest = json.loads((FOLDER / "manifest.json").read_text())
    names = [name for name in manifest["benchmarks"] if re.search(options.only, name)]
    programs = [program for program in programs_matching(options.only) if program.stem in dict(manifest["programs"])]
    if not names and not programs:
        parser.error("--only matches no benchmark in this folder")
    os.environ["SYSTOLE_TIMINGS"] = str(options.output.resolve().with_suffix(".timings"))
    runner = Runner(manifest, options.output)
    runner.results.read_build_log(build(options.arch, options.prefix))
    if options.build_only:
        return 0
    if not runner.run_harness(["ceilings"]):
        return 1
    for program in programs:
        runner.run_program(program)
    runner.measure(names, ["--no-peers"] if options.no_peers else [])
    for library, benchmarks in PEER_PROGRAMS.items():
        if benchmarks & runner.results.rates.keys() and not options.no_peers:
            runner.run_peer(library)
    print_report(runner.results)
    return 1 if runner.results.failures else 0


if __name__ == "__main__":
    sys.exit(main())
