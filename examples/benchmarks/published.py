"""The measured figures in the tables of docs/benchmarks.md."""

import re
from dataclasses import dataclass

import catalog
from catalog import Benchmark

NUMBER = r"(\d+(?:\.\d+)?)"
LIBRARIES = ("NPP", "cuDNN", "cuBLAS", "CUB")
# The rows that are not called after their benchmark.
BENCHMARKS = {
    **catalog.BENCHMARKS,
    **catalog.AGAINST_LIBRARIES,
    "gauss5-u8-vs-npp": catalog.GAUSS,
    "median3-u8-vs-npp": catalog.MEDIAN,
    "scan-vs-cub": catalog.PREFIX_SUM,
    "residual-overhead": catalog.RESIDUAL,
    "iir-vs-parallel": catalog.RECURSIVE_FILTER,
    "dgemm-fma": catalog.DGEMM,
}
# In cells, or in a product's terms, each second.
UNITS = {"GCell/s": 1e9, "TFLOP/s": 0.5e12, "TFMA/s": 1e12}


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    unit: str
    beside: str

    @property
    def benchmark(self) -> Benchmark | None:
        return BENCHMARKS.get(self.name)

    @property
    def rates(self) -> dict[str, float]:
        """By variant or library, wherever the row gives a speed rather than a time or a ratio."""
        if self.unit == "GCell/s":
            others = re.findall(rf"`?(\w+)`? {NUMBER}", self.beside)
            return {"default": self.value * 1e9, **{name: float(rate) * 1e9 for name, rate in others}}
        pair = re.match(rf"{NUMBER} (?:against|of) {NUMBER} ({'|'.join(UNITS)})", self.beside)
        if not pair:
            return {}
        ours, theirs = (float(number) * UNITS[pair[3]] for number in pair.groups()[:2])
        return {"default": ours, **({"parallel": theirs} if self.unit == "times `parallel`" else {})}

    @property
    def over_libraries(self) -> dict[str, float]:
        if (library := self.unit.split()[-1]) in LIBRARIES:
            return {library: self.value}
        return {name: self.rates["default"] / rate for name, rate in self.rates.items() if name in LIBRARIES}


def figures_in(page: str) -> list[Figure]:
    rows = re.findall(rf"^\| `([\w-]+)` \| {NUMBER} \| ([^|]+) \|[^|]+\|([^|]*)\|$", page, re.MULTILINE)
    return [Figure(name, float(value), unit, beside.strip()) for name, value, unit, beside in rows]
