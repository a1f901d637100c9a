"""Runs the two builds of a file, and judges each program in it."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from pathlib import Path

from commands import complaint, run
from programs.source import Source


@dataclass
class Verdict:
    source: Source
    refusal: str = ""
    failure: str = ""
    mappings: set[str] = field(default_factory=set)


@dataclass
class Run:
    """Of one program."""

    output: dict[int, str]  # by call
    trace: dict[int, str]
    status: int = 0

    def plans(self) -> int:
        """The most that any of its choices has."""
        counts = re.findall(r"^systole: plan \d+ of (\d+)", "".join(self.trace.values()), re.MULTILINE)
        return max(map(int, counts), default=0)

    def complaint(self, what: str) -> str:
        last = max(self.trace, default=0)
        return complaint(f"in call {last}, {what}", self.status, self.trace.get(last, ""))


def cut_into_calls(text: str) -> dict[int, dict[int, str]]:
    pieces = re.split(r"^seed (\d+), call (\d+)\n", text, flags=re.MULTILINE)
    calls: dict[int, dict[int, str]] = defaultdict(dict)
    for seed, call, piece in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
        calls[int(seed)][int(call)] = piece
    return calls


def runs_of(executable: Path, seeds: Sequence[int], plan: str = "first") -> dict[int, Run]:
    """One process runs them all. If it dies, another goes on with the next."""
    if not seeds:
        return {}
    done = run(executable, *map(str, seeds), seconds=10 + len(seeds), environment={"SYSTOLE_PLAN": plan})
    outputs, traces = cut_into_calls(done.stdout), cut_into_calls(done.stderr)
    started = list(traces) or list(seeds[:1])
    if len(started) > 1 and "LeakSanitizer" in done.stderr:
        return {seed: runs_of(executable, [seed], plan)[seed] for seed in seeds}
    runs = {seed: Run(outputs[seed], traces[seed] or {0: done.stderr}) for seed in started}
    runs[started[-1]].status = done.returncode
    return runs | runs_of(executable, seeds[len(started) :], plan)


def runs_under_each_plan(executable: Path, seeds: Sequence[int]) -> dict[int, dict[str, Run]]:
    """By seed, and by the value of SYSTOLE_PLAN. The empty one leaves the choice to the runtime."""
    runs = {seed: {"first": found} for seed, found in runs_of(executable, seeds).items()}
    counts = {seed: found["first"].plans() for seed, found in runs.items()}
    for number in range(1, max(counts.values()) + 1):
        plan = str(number) if number > 1 else ""
        for seed, found in runs_of(executable, [seed for seed in seeds if counts[seed] >= number], plan).items():
            runs[seed][plan] = found
    return runs


def judge_plans(source: Source, expected: Run, got: dict[str, Run]) -> Verdict:
    mappings: set[str] = set()
    for plan, found in got.items():
        if (verdict := judge(source, expected, found)).failure:
            return Verdict(source, failure=f"with SYSTOLE_PLAN={plan}, {verdict.failure}")
        mappings |= verdict.mappings
    return Verdict(source, mappings=mappings)


def judge(source: Source, expected: Run, got: Run) -> Verdict:
    if expected.status != 0 or not expected.output:
        return Verdict(source, failure=f"the generator is at fault: {expected.complaint('the original program')}")
    if got.status != 0:
        return Verdict(source, failure=got.complaint("the translated program"))
    for call, output in expected.output.items():
        for want, have in zip_longest(output.splitlines(), got.output.get(call, "").splitlines()):
            if want != have:
                return Verdict(source, failure=f"in call {call}, expected '{want}', got '{have}'")
        fallback = re.search(r"^systole: fallback (.*) at ", got.trace[call], re.MULTILINE)
        if fallback and call not in source.excused:
            return Verdict(source, failure=f"call {call} has no reason to fall back, but did {fallback[1]}")
    trace = "".join(got.trace.values())
    mappings = re.findall(r"^systole: launch (\w+)", trace, re.MULTILINE)
    mappings += re.findall(r"^systole: launch .*, (fused) at ", trace, re.MULTILINE)
    return Verdict(source, mappings=set(mappings))
