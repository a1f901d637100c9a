"""What a differential test is, whether it runs in the emulator or on a GPU.

A test is a whole program. It passes when its translated build launches kernels, never falls back to the host, and
prints just what its build by gcc prints: under each of its plans, and left to choose among them. Comments in the test
change that. What they say of the trace is for the first plan.

    // mapping: WORD       the mappings so listed, and no others, are launched (systolic is asked for by flag)
    // fp: default         translate without --fp=strict
    // option: OPTION      pass this to the translator, such as --cells=2
    // max-launches: N     the whole run launches at most N kernels, and as many more for rims
    // max-copies: N       the whole run makes at most N copies between host and device
    // max-fallbacks: N    at most N calls run the original loop
    // sanitize: TOOL      on a GPU, run under no other tool of compute-sanitizer; `no` is for none at all.
                           racecheck fails or hangs when two threads launch at once, so give those no shared memory.
    // alone: yes          on a GPU, run while no other test does

A pragma whose line ends in `// fused` must launch the march of a fused kernel, which a grid that is all rim does not.
One that ends in `// stationary` must launch tiles that stand still, under some plan.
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


def call(*command: str | Path, plan: str = "first") -> subprocess.CompletedProcess[str]:
    words = [str(word) for word in command]
    environment = {**os.environ, "SYSTOLE_TRACE": "1", "SYSTOLE_PLAN": plan}
    try:
        done = subprocess.run(words, capture_output=True, text=True, timeout=300, env=environment, check=False)
    except subprocess.TimeoutExpired as error:
        raise TestFailedError(str(error)) from error
    if done.returncode != 0:
        untraced = re.sub(r"^systole: (launch|copy|alloc|plan).*\n", "", done.stderr, flags=re.MULTILINE)
        raise TestFailedError(f"SYSTOLE_PLAN={plan} {' '.join(words)} exited {done.returncode}\n{untraced}")
    return done


def other_plans(trace: str) -> list[str]:
    """The values of SYSTOLE_PLAN that a run under the first plan shows to be worth trying. The empty one times them."""
    most = max(map(int, re.findall(r"^systole: plan \d+ of (\d+)", trace, re.MULTILINE)), default=0)
    return [*map(str, range(2, most + 1)), ""] if most else []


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

    def check(self, command: Sequence[str | Path], expected: str, *, every_plan: bool = True) -> None:
        """Runs the translated build, and holds its output and its trace against what the test expects."""
        if not expected:
            raise TestFailedError("the test prints nothing")
        trace = self.check_output(command, expected, "first")
        self.check_trace(trace)
        if not every_plan:
            return
        others = [self.check_output(command, expected, plan) for plan in other_plans(trace)]
        if any(other.count("systole: fallback") > trace.count("systole: fallback") for other in others):
            raise TestFailedError("more calls fall back under another plan")
        self.check_marked("stationary", r"launch stationary, .*", "".join(others))

    def check_marked(self, mark: str, event: str, trace: str) -> None:
        lines = re.findall(rf"^systole: {event} at .*:(\d+)$", trace, re.MULTILINE)
        for number, line in enumerate(self.source.read_text().splitlines(), 1):
            if line.startswith("#pragma") and line.endswith(f"// {mark}") and str(number) not in lines:
                raise TestFailedError(f"the region at line {number} launched no {mark} kernel")

    @staticmethod
    def check_output(command: Sequence[str | Path], expected: str, plan: str) -> str:
        """Gives the trace."""
        got = call(*command, plan=plan)
        for want, have in itertools.zip_longest(expected.splitlines(), got.stdout.splitlines()):
            if want != have:
                raise TestFailedError(f"with SYSTOLE_PLAN={plan}, expected '{want}', got '{have}'")
        return got.stderr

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
        self.check_marked("fused", r"launch .*, fused", trace)
        listed = set(self.directives("mapping"))
        launched = MAPPINGS.intersection(re.findall(r"^systole: launch (\w+)", trace, re.MULTILINE))
        if listed and launched != listed:
            raise TestFailedError(f"launched {sorted(launched)}, expected {sorted(listed)}")
