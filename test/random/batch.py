"""Builds many random programs as one file, without those that are refused or that break the build."""

import re
import signal
from collections.abc import Callable, Sequence
from pathlib import Path

from commands import Commands, Done, complaint
from programs.catalog import file_of
from programs.source import Source
from verdicts import Verdict, judge_plans, runs_of, runs_under_each_plan

MOST_SECONDS = 60  # to translate one program, beyond which it counts as hanging


class Batch:
    def __init__(self, sources: Sequence[Source], folder: Path, commands: Commands) -> None:
        # The translator stops at a refusal, and what it has done by then is lost.
        self.sources = sorted(sources, key=lambda source: not source.may_be_refused)
        self.file, self.commands = folder / f"random_{sources[0].seed}{commands.setting.suffix}", commands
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

    def translate(self, command: Callable[[Path, int], Done]) -> str:
        """Runs a command on the file, and again without each program that it refuses. Gives any other complaint."""
        while self.sources:
            self.file.write_text(file_of(self.sources))
            done = command(self.file, 2 * MOST_SECONDS + len(self.sources))
            if done.returncode == 0:
                break
            if not (verdict := self.refused_by(done.stderr)):
                return complaint("the build", done.returncode, done.stderr)
            self.verdicts.append(verdict)
            self.sources.remove(verdict.source)
        return ""

    def drop_slow_programs(self) -> bool:
        """Trying each alone costs less than halving the file, where each round would wait for the limit."""
        count = len(self.sources)
        for source in list(self.sources):
            self.file.write_text(file_of([source]))
            if self.commands.translate(self.file, MOST_SECONDS).returncode == -signal.SIGKILL:
                self.verdicts.append(Verdict(source, failure=f"it is not translated within {MOST_SECONDS} s"))
                self.sources.remove(source)
        return len(self.sources) < count

    def compare(self) -> list[Verdict]:
        """If a program fails, the original is built with sanitizers, to tell whether the generator is at fault."""
        seeds = [source.seed for source in self.sources]
        got = runs_under_each_plan(self.file.with_suffix(".translated"), seeds)
        for is_sanitized in sorted({self.commands.is_thorough, True}):
            if (built := self.commands.build_original(self.file, is_sanitized)).returncode != 0:
                failure = complaint("the generator is at fault: gcc", built.returncode, built.stderr)
                return [Verdict(source, failure=failure) for source in self.sources]
            expected = runs_of(self.file.with_suffix(".original"), seeds)
            verdicts = [judge_plans(source, expected[source.seed], got[source.seed]) for source in self.sources]
            if not any(verdict.failure for verdict in verdicts):
                break
        return verdicts

    def check(self) -> list[Verdict]:
        failure = self.translate(self.commands.build_translated)
        if "Killed" in failure and self.drop_slow_programs():
            failure = self.translate(self.commands.build_translated)
        if not failure:
            return self.verdicts + (self.compare() if self.sources else [])
        if len(self.sources) == 1:
            return [*self.verdicts, Verdict(self.sources[0], failure=failure)]
        middle = len(self.sources) // 2
        halves = [
            Batch(half, self.file.parent, self.commands) for half in (self.sources[:middle], self.sources[middle:])
        ]
        return self.verdicts + [verdict for half in halves for verdict in half.check()]
