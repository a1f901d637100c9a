"""Builds many random programs as one file, and judges each of them."""

import os
import re
import subprocess
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from pathlib import Path

from programs.catalog import file_of, setting_of
from programs.source import Source

SUPPORT = Path(__file__).resolve().parents[1] / "support"
# Kernels compute addresses that they never use, also from the null pointer of an array that no cell reads.
SANITIZERS = ["-fsanitize=address,undefined", "-fno-sanitize=pointer-overflow", "-fno-sanitize-recover=all"]
# Under the sanitizers, Clang builds the kernels three times as fast as gcc. The original program is still gcc's.
COMPILERS = {"SYSTOLE_HOST_CC": "clang-22", "SYSTOLE_HOST_CXX": "clang++-22"}
MOST_SECONDS = 600  # of processor time, for any one command


@dataclass
class Verdict:
    source: Source
    refusal: str = ""
    failure: str = ""
    mappings: set[str] = field(default_factory=set)


def run(*command: str | Path) -> subprocess.CompletedProcess[str]:
    words = ["prlimit", f"--cpu={MOST_SECONDS}", *map(str, command)]
    environment = {**COMPILERS, **os.environ, "SYSTOLE_TRACE": "1"}
    return subprocess.run(words, capture_output=True, text=True, errors="replace", env=environment, check=False)


def complaint(what: str, done: subprocess.CompletedProcess[str]) -> str:
    lines = [line for line in done.stderr.splitlines() if not re.match(r"systole: (launch|copy|alloc)", line)]
    return "\n".join([f"{what} exited {done.returncode}", *lines[:12]])


class Batch:
    def __init__(self, sources: Sequence[Source], folder: Path) -> None:
        self.sources = list(sources)
        setting = setting_of(sources[0].seed)
        self.file = folder / f"random_{sources[0].seed}{setting.suffix}"
        self.options = ["--fp=strict", *setting.options]
        self.flags = [f"-I{SUPPORT}", "-std=c++20" if setting.is_cxx else "-std=gnu11"]
        self.host_compiler = "g++" if setting.is_cxx else "gcc"
        self.verdicts: list[Verdict] = []

    def refused_by(self, diagnostics: str) -> Verdict | None:
        """A refusal is one error, in a program's own lines or in a helper, with a note in the program."""
        errors = re.findall(r"^.+:\d+:\d+: error: (.*)", diagnostics, re.MULTILINE)
        places = re.findall(rf"{re.escape(self.file.name)}:(\d+):\d+: (?:error|note)", diagnostics)
        if len(errors) != 1 or not places or "note: " not in diagnostics or "1 error generated" not in diagnostics:
            return None
        above = "\n".join(self.file.read_text().splitlines()[: int(places[0])])
        seed = int(re.findall(r"^// Seed (\d+):", above, re.MULTILINE)[-1])
        source = next(source for source in self.sources if source.seed == seed)
        return Verdict(source, failure=errors[0]) if "internal error" in errors[0] else Verdict(source, errors[0])

    def translate(self, *command: str | Path) -> str:
        """Runs a command on the file, and again without each program that it refuses. Gives any other complaint."""
        while self.sources:
            self.file.write_text(file_of(self.sources))
            done = run(*command)
            if done.returncode == 0:
                break
            if not (verdict := self.refused_by(done.stderr)):
                return complaint(str(command[0]), done)
            self.verdicts.append(verdict)
            self.sources.remove(verdict.source)
        return ""

    def check(self, sanitizers: list[str]) -> list[Verdict]:
        original, translated = self.file.with_suffix(".original"), self.file.with_suffix(".translated")
        building = [*self.flags, "-w", *sanitizers, str(self.file), "-lm", "-o"]
        failure = self.translate("systole-cc", "--emulate", *self.options, *building, translated)
        if self.sources and not failure:
            built = run(self.host_compiler, "-ffp-contract=off", *building, original)
            failure = complaint(self.host_compiler, built) if built.returncode else ""
        if not failure:
            return self.verdicts + [judge(source, original, translated) for source in self.sources]
        if len(self.sources) == 1:
            return [*self.verdicts, Verdict(self.sources[0], failure=failure)]
        middle = len(self.sources) // 2
        halves = [Batch(half, self.file.parent) for half in (self.sources[:middle], self.sources[middle:])]
        return self.verdicts + [verdict for half in halves for verdict in half.check(sanitizers)]


def judge(source: Source, original: Path, translated: Path) -> Verdict:
    expected = run(original, str(source.seed))
    if expected.returncode != 0 or not expected.stdout:
        return Verdict(source, failure=complaint("the generator is at fault: the original program", expected))
    got = run(translated, str(source.seed))
    if got.returncode != 0:
        return Verdict(source, failure=complaint("the translated program", got))
    for want, have in zip_longest(expected.stdout.splitlines(), got.stdout.splitlines()):
        if want != have:
            return Verdict(source, failure=f"expected '{want}', got '{have}'")
    fallbacks = re.findall(r"^systole: fallback (.*) at ", got.stderr, re.MULTILINE)
    if len(fallbacks) > source.fallbacks:
        return Verdict(source, failure=f"{source.fallbacks} calls may fall back, but {dict(Counter(fallbacks))} did")
    mappings = set(re.findall(r"^systole: launch (\w+)", got.stderr, re.MULTILINE))
    return Verdict(source, mappings=mappings)
