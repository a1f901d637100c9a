"""The plots of docs/benchmarks.md. Each row names the GPU that it was measured on."""

from collections.abc import Iterable

import catalog
from dot_plot import Row, dot_plot
from figures import FIGURES, LIBRARIES, TABLES
from record import Record
from tables import errors_of, speedup_of

LABELS = {"default": "Systole", "parallel": "--mapping=parallel", "sweeps": "--steps=1"}
SERIES = {**LABELS, **LIBRARIES}


def measured(record: Record, names: Iterable[str]) -> list[str]:
    return [name for name in names if name in record.run_of]


def row(record: Record, name: str, values: dict[str, float], remark: str) -> Row:
    return Row(name, values, f"{remark}, {record.run_of[name].gpu}")


def speed_plot(record: Record, title: str, names: Iterable[str]) -> str:
    rows = []
    for name in measured(record, names):
        speeds = {label: record.speeds(name)[build] for build, label in SERIES.items() if build in record.speeds(name)}
        rows.append(row(record, name, speeds, f"{record.value(name):g} GCell/s"))
    return dot_plot(title, list(dict.fromkeys(label for some in rows for label in some.values)), rows)


def simulations_plot(record: Record) -> str:
    speedups = {name: speedup_of(record, name) for name in measured(record, (f.name for f in TABLES["simulations"]))}
    rows = [
        row(record, name, {LABELS["default"]: speedup}, f"{speedup:.2f}")
        for name, speedup in sorted(speedups.items(), key=lambda item: -item[1])
    ]
    return dot_plot("Simulations: the speed over that of one thread for each cell", [LABELS["default"]], rows, 1)


def over_libraries(record: Record, name: str) -> dict[str, float]:
    if (library := FIGURES[name].unit.split()[-1]) in LIBRARIES.values():
        return {library: record.value(name)}
    speeds = record.speeds(name) if FIGURES[name].unit == "GCell/s" else {}
    return {library: speeds["default"] / speeds[peer] for peer, library in LIBRARIES.items() if peer in speeds}


def library_plot(record: Record) -> str:
    rows = [
        row(record, name, ratios, ", ".join(f"{ratio:.{1 if ratio > 3 else 2}f}" for ratio in ratios.values()))
        for name in measured(record, FIGURES)
        if (ratios := over_libraries(record, name))
    ]
    title = "Systole's speed over the library's: right of 1, Systole is faster"
    return dot_plot(title, [name for name in LIBRARIES.values() if any(name in some.values for some in rows)], rows, 1)


def prediction_plot(record: Record) -> str:
    rows = [
        row(record, name, {LABELS[v]: ratio for v, (ratio, _) in errors.items()}, f"{errors['default'][0]:.2f}")
        for name in measured(record, FIGURES)
        if (errors := errors_of(record, name))
    ]
    return dot_plot("Predicted over measured speed", list(LABELS.values()), rows, 1)


def all_plots(record: Record) -> dict[str, str]:
    pipelines = [figure.name for figure in TABLES["time-loops"] if figure.unit == "GCell/s"]
    return {
        "simulations": simulations_plot(record),
        "filters": speed_plot(record, "Filters, in GCell/s", (b.name for b in catalog.FILTERS.values())),
        "time-loops": speed_plot(record, "Time loops and pipelines, in GCell/s", pipelines),
        "libraries": library_plot(record),
        "prediction": prediction_plot(record),
    }
