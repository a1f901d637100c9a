"""Measured results as they are kept: a run's results.json, and the project's own measured.json."""

import json
import re
from dataclasses import asdict, dataclass, field
from pathlib import Path


@dataclass
class Run:
    """One build of Systole on one GPU. Speeds are in GCell/s, by benchmark and then by variant or library."""

    device: str
    systole: str  # a release or a commit
    cuda: str = ""
    ceilings: dict[str, float] = field(default_factory=dict)  # GB/s of a copy, and TFMA/s in f32 and f64
    flags: list[str] = field(default_factory=list)  # of the default variant, which has none in a run that is published
    failures: list[str] = field(default_factory=list)
    figures: dict[str, tuple[float, str]] = field(default_factory=dict)  # each with what stands beside it
    speeds: dict[str, dict[str, float]] = field(default_factory=dict)
    predictions: dict[str, dict[str, tuple[float, str]]] = field(default_factory=dict)  # each with its kind of kernel

    @property
    def gpu(self) -> str:
        """H100, for NVIDIA H100 80GB HBM3."""
        return re.sub(r"^NVIDIA (GeForce )?|[ -](SXM|\d+GB).*", "", self.device)


def rounded(value: float, digits: int = 3) -> float:
    return round(value) if value >= 10 ** (digits - 1) else float(f"{value:.{digits}g}")


def read_runs(path: Path) -> list[Run]:
    return [Run(**fields) for fields in json.loads(path.read_text())]


def text_of(runs: list[Run]) -> str:
    """JSON with a line for each figure and benchmark, which keeps its history readable."""

    def spelt(value: object, depth: int) -> str:
        if not isinstance(value, dict) or not value or depth > 2:
            return json.dumps(value)
        lines = [f"{'  ' * (depth + 1)}{json.dumps(key)}: {spelt(item, depth + 1)}" for key, item in value.items()]
        return "{\n" + ",\n".join(lines) + "\n" + "  " * depth + "}"

    return "[\n  " + ",\n  ".join(spelt(asdict(run), 1) for run in runs) + "\n]\n"


def write_runs(path: Path, runs: list[Run]) -> None:
    partial = path.with_suffix(".partial")
    partial.write_text(text_of(runs))
    partial.replace(path)


def with_run(runs: list[Run], new: Run) -> list[Run]:
    """Each figure comes from the last run that has it. A run that is left with none goes."""
    for run in runs:
        run.figures = {name: figure for name, figure in run.figures.items() if name not in new.figures}
    return [run for run in [*runs, new] if run.figures]


class Record:
    """The run of each figure."""

    def __init__(self, runs: list[Run]) -> None:
        self.runs = runs
        self.run_of = {name: run for run in runs for name in run.figures}

    def value(self, name: str) -> float:
        return self.run_of[name].figures[name][0]

    def speeds(self, name: str, benchmark: str = "") -> dict[str, float]:
        """Those that were measured in the same run as the figure."""
        return self.run_of[name].speeds.get(benchmark or name, {})
