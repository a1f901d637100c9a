"""What one run found, read from the harness's lines of JSON and from ptxas's lines in the build's log."""

import json
import re
from dataclasses import dataclass, field, replace

from catalog import BENCHMARKS, BYTES, Benchmark, Program


@dataclass
class Results:
    """Rates are in cells per second, by benchmark and then by variant or library."""

    flags: dict[str, list[str]]
    device: str = ""
    cuda: str = ""
    copied_bytes: float = 0
    fmas: dict[str, float] = field(default_factory=dict)
    rates: dict[str, dict[str, float]] = field(default_factory=dict)
    peers: dict[str, dict[str, float]] = field(default_factory=dict)
    resources: dict[tuple[str, str], tuple[int, int]] = field(default_factory=dict)
    digests: dict[str, dict[str, str]] = field(default_factory=dict)  # of the programs' fields
    skips: set[str] = field(default_factory=set)
    failures: list[tuple[str, str]] = field(default_factory=list)  # a benchmark, and what went wrong

    def read_harness_line(self, line: str) -> None:
        record = json.loads(line)
        if "device" in record:
            self.device, self.cuda = record["device"], record["cuda"]
            self.copied_bytes, self.fmas = record["copied_bytes"], record["fmas"]
        elif "skipped" in record:
            self.skips.add(f"{record['peer']}: {record['skipped']}")
        elif "peer" in record:
            library = record["peer"].partition("-")[0]
            self.peers.setdefault(record["benchmark"], {})[library] = record["cells"]
        else:
            name, variant = record["benchmark"], record["variant"]
            self.rates.setdefault(name, {})[variant] = BENCHMARKS[name].cells / record["seconds"]
            if record["wrong"]:
                self.failures.append((name, f"{record['wrong']} elements of {variant} differ from the original loop's"))
            if record["different"] and self.has_same_bits(variant):
                self.failures.append((name, f"{record['different']} elements of {variant} differ from parallel's"))

    def has_same_bits(self, variant: str) -> bool:
        """Another fp mode rounds differently from the baseline by design."""
        return not any(flag.startswith("--fp") for flag in self.flags[variant])

    def read_program(self, program: Program, outputs: dict[str, str]) -> None:
        """`outputs` has all that each variant printed."""
        for variant, output in outputs.items():
            for line in output.splitlines():
                if not line.startswith("{"):
                    self.failures += [(name, f"{variant} says: {line}") for name in program.cases]
                    continue
                record = json.loads(line)
                self.rates.setdefault(record["benchmark"], {})[variant] = record["cells"]
                self.digests.setdefault(record["benchmark"], {})[variant] = record["digest"]
        for name in program.cases:
            digests = self.digests.get(name, {})
            if missing := [variant for variant in {"parallel": "", **outputs} if variant not in digests]:
                self.failures.append((name, f"there is no result from {', '.join(missing)}"))
                continue
            differing = [v for v, digest in digests.items() if digest != digests["parallel"] and self.has_same_bits(v)]
            self.failures += [(name, f"the digest of {variant} differs from parallel's") for variant in differing]

    def checked(self) -> "Results":
        """Without the benchmarks that have failed."""
        failed = {name for name, _ in self.failures}
        return replace(self, rates={name: rates for name, rates in self.rates.items() if name not in failed})

    def read_build_log(self, log: str) -> None:
        """Keeps the most registers and the most spilled bytes among the kernels of each build."""
        for step in re.split(r"^\[\d+/\d+\] ", log, flags=re.MULTILINE):
            if built := re.match(r"Building CUDA object \S*generated/([^/]+)/([^/]+)/", step):
                registers = max(map(int, re.findall(r"Used (\d+) registers", step)), default=0)
                spilled = max(map(int, re.findall(r"(\d+) bytes spill stores", step)), default=0)
                self.resources[built[1], built[2]] = registers, spilled

    def roofline(self, benchmark: Benchmark) -> float:
        """Cells per second at the speed of a copy or, for floating point, of the FMAs, whichever is lower."""
        loop = benchmark.loop
        if loop.merges_steps:  # merged steps are not bound by a copy's speed
            return self.fmas[loop.element] / loop.taps
        if loop.signature == "Krylov3D":  # a copy moves two vectors
            return 2 * self.copied_bytes / (BYTES[loop.element] * loop.channels)
        copy = self.copied_bytes / (BYTES[loop.element] * loop.channels)
        return min(copy, self.fmas[loop.element] / loop.taps) if loop.element in self.fmas else copy
