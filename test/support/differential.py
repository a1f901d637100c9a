"""What a differential test is, whether it runs in the emulator or on a GPU.

A test is a whole program. It passes when its translated build launches kernels, never falls back to the host, and
prints just what its build by gcc prints. Comments in the test change that:

    // mapping: WORD       the mappings so listed, and no others, are launched (systolic is asked for by flag)
    // fp: default         translate without --fp=strict
    // option: OPTION      pass this to the translator, such as --cells=2
    // max-launches: N     the whole run launches at most N kernels, and as many more for rims
    // max-copies: N       the whole run makes at most N copies between host and device
    // max-fallbacks: N    at most N calls run the original loop
    // sanitize: no        on a GPU, never run under compute-sanitizer
    // alone: yes          on a GPU, run while no other test does

A pragma whose line ends in `// fused` must launch the march of a fused kernel, which a grid that is all rim does not.
"""

import itertools
import os
import re
import subprocess
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

MAPPINGS = {"systolic", "parallel", "scan", "wavefront", "contraction", "tensor"}
SUPPORT = Path(__file__).resolve().parent


class TestFailedError(Exception):
    pass


def call(*command: str | Path) -> subprocess.CompletedProcess[str]:
    words = [str(word) for word in command]
    environment = {**os.environ, "SYSTOLE_TRACE": "1"}
    try:
        done = subprocess.run(words, capture_output=True, text=True, timeout=300, env=environment, check=False)
    except subprocess.TimeoutExpired as error:
        raise TestFailedError(str(error)) from error
    if done.returncode != 0:
        untraced = re.sub(r"^systole: (launch|copy|alloc).*\n", "", done.stderr, flags=re.MULTILINE)
        raise TestFailedError(f"{' '.join(words)} exited {done.returncode}\n{untraced}")
    return done


def sources_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if path.suffix in (".c", ".cpp", ".cu"))


@dataclass(frozen=True)
class Test:
    source: Path

    def directives(self, name: str) -> list[str]:
        return re.findall(rf"^// {name}: (\S+)$", self.source.read_text(), re.MULTILINE)

    def translator_options(self) -> list[str]:
        strict = [] if self.directives("fp") == ["default"] else ["--fp=strict"]
        systolic = ["--mapping=systolic"] if "systolic" in self.directives("mapping") else []
        return strict + systolic + self.directives("option")

    def compiler_flags(self) -> list[str]:
        return [f"-I{SUPPORT}", "-std=gnu11" if self.source.suffix == ".c" else "-std=c++20"]

    def original_output(self, program: Path) -> str:
        """Builds the test as `program` without Systole, and runs it."""
        compiler = ["gcc"] if self.source.suffix == ".c" else ["g++", "-x", "c++"]
        call(*compiler, "-O1", "-ffp-contract=off", *self.compiler_flags(), self.source, "-o", program, "-lm")
        return call(program).stdout

    def check(self, command: Sequence[str | Path], expected: str) -> None:
        """Runs the translated build, and holds its output and its trace against what the test expects."""
        got = call(*command)
        if not expected:
            raise TestFailedError("the test prints nothing")
        for want, have in itertools.zip_longest(expected.splitlines(), got.stdout.splitlines()):
            if want != have:
                raise TestFailedError(f"expected '{want}', got '{have}'")
        self.check_trace(got.stderr)

    def check_trace(self, trace: str) -> None:
        events = Counter(re.findall(r"^systole: (launch|copy|fallback)\b", trace, re.MULTILINE))
        rims = len(re.findall(r"^systole: launch rim\b", trace, re.MULTILINE))
        events["launch"] = max(events["launch"] - rims, rims)
        if not events["launch"]:
            raise TestFailedError("no kernel was launched")
        limits = {
            "launch": self.directives("max-launches"),
            "copy": self.directives("max-copies"),
            "fallback": self.directives("max-fallbacks") or ["0"],
        }
        for event, limit in limits.items():
            if limit and events[event] > int(limit[0]):
                first = re.findall(rf"^systole: {event}.*", trace, re.MULTILINE)[0]
                raise TestFailedError(f"{events[event]} {event} events, expected at most {limit[0]}; first: {first}")
        fused = re.findall(r"^systole: launch .*, fused at .*:(\d+)$", trace, re.MULTILINE)
        for number, line in enumerate(self.source.read_text().splitlines(), 1):
            if line.startswith("#pragma") and line.endswith("// fused") and str(number) not in fused:
                raise TestFailedError(f"the region at line {number} launched no fused march")
        listed = set(self.directives("mapping"))
        launched = MAPPINGS.intersection(re.findall(r"^systole: launch (\w+)", trace, re.MULTILINE))
        if listed and launched != listed:
            raise TestFailedError(f"launched {sorted(launched)}, expected {sorted(listed)}")
