"""Harris, the unsharp mask and the Gaussian in Halide, each compiled ahead of time under several hand schedules."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import halide as hl

x, y, c = hl.Var("x"), hl.Var("y"), hl.Var("c")


@dataclass
class Pipeline:
    arguments: list[hl.ImageParam]
    stages: list[hl.Func]  # that are worth storing; the others are inlined
    output: hl.Func


@dataclass(frozen=True)
class Schedule:
    """Each thread computes a tile of the output. The stages lie in its registers, or in the block's shared memory."""

    columns: int
    rows: int
    shared: bool = False


IN_REGISTERS = [Schedule(1, 8), Schedule(2, 8), Schedule(4, 4)]
IN_SHARED = [Schedule(1, 4, shared=True), Schedule(2, 4, shared=True), Schedule(4, 2, shared=True)]


def harris() -> Pipeline:
    image = hl.ImageParam(hl.Float(32), 2, "image")
    gx, gy, out = hl.Func("gx"), hl.Func("gy"), hl.Func("out")
    gx[x, y] = sum(k * (image[x + 1, y + d] - image[x - 1, y + d]) for d, k in ((-1, 1), (0, 2), (1, 1)))
    gy[x, y] = sum(k * (image[x + d, y + 1] - image[x + d, y - 1]) for d, k in ((-1, 1), (0, 2), (1, 1)))

    def box(a: hl.Func, b: hl.Func) -> hl.Expr:
        return sum(a[x + dx, y + dy] * b[x + dx, y + dy] for dy in (-1, 0, 1) for dx in (-1, 0, 1))

    xx, xy, yy = box(gx, gx), box(gx, gy), box(gy, gy)
    out[x, y] = xx * yy - xy * xy - hl.f32(0.04) * (xx + yy) * (xx + yy)
    return Pipeline([image], [gx, gy], out)


def unsharp() -> Pipeline:
    image, k = hl.ImageParam(hl.Float(32), 3, "image"), hl.ImageParam(hl.Float(32), 1, "k")
    clamped = hl.BoundaryConditions.repeat_edge(image)
    gray, down, ratio, out = hl.Func("gray"), hl.Func("down"), hl.Func("ratio"), hl.Func("out")
    gray[x, y] = sum(hl.f32(share) * clamped[x, y, i] for i, share in enumerate((0.299, 0.587, 0.114)))
    down[x, y] = sum(k[abs(d)] * gray[x, y + d] for d in range(-3, 4))
    blurred = sum(k[abs(d)] * down[x + d, y] for d in range(-3, 4))
    ratio[x, y] = (2 * gray[x, y] - blurred) / (gray[x, y] + hl.f32(0.01))
    out[x, y, c] = ratio[x, y] * image[x, y, c]
    return Pipeline([image, k], [gray, down], out)


def gaussian(radius: int) -> Pipeline:
    """Its radius is a constant, unlike the benchmark's."""
    image, k = hl.ImageParam(hl.UInt(8), 3, "image"), hl.ImageParam(hl.Float(32), 1, "k")
    clamped = hl.BoundaryConditions.repeat_edge(image)
    across, out = hl.Func("across"), hl.Func("out")
    taps = range(-radius, radius + 1)
    across[x, y, c] = sum(k[d + radius] * clamped[x + d, y, c] for d in taps)
    total = sum(k[d + radius] * across[x, y + d, c] for d in taps)
    out[x, y, c] = hl.u8(hl.clamp(total + hl.f32(0.5), 0, 255))
    for interleaved in (image, out.output_buffer()):
        interleaved.dim(0).set_stride(3).dim(2).set_stride(1).set_bounds(0, 3)
    return Pipeline([image, k], [across], out)


# A Gaussian's tile in registers would be mostly halo, and takes Halide minutes to compile.
PIPELINES: dict[str, tuple[Callable[[], Pipeline], list[Schedule]]] = {
    "harris": (harris, IN_REGISTERS + IN_SHARED),
    "unsharp": (unsharp, IN_REGISTERS + IN_SHARED),
    "gaussian7": (partial(gaussian, 3), IN_SHARED),
    "gaussian13": (partial(gaussian, 6), IN_SHARED),
}


def apply(schedule: Schedule, pipeline: Pipeline) -> None:
    column, row, thread_x, thread_y = (hl.Var(name) for name in ("column", "row", "thread_x", "thread_y"))
    out = pipeline.output
    out.tile(x, y, column, row, schedule.columns, schedule.rows).unroll(column).unroll(row)
    if out.dimensions() == 3:
        out.bound(c, 0, 3).reorder(c, column, row, x, y).unroll(c)
    out.gpu_tile(x, y, thread_x, thread_y, 32, 8 if schedule.shared else 4)
    for stage in pipeline.stages:
        if stage.dimensions() == 3:
            stage.reorder(c, x, y).unroll(c)
        if schedule.shared:
            stage.compute_at(out, x).tile(x, y, thread_x, thread_y, 32, 8, hl.TailStrategy.GuardWithIf)
            stage.reorder(x, y, thread_x, thread_y).unroll(x).unroll(y).gpu_threads(thread_x, thread_y)
        else:
            stage.compute_at(out, thread_x).store_in(hl.MemoryType.Register).unroll(x).unroll(y)


def compile_into(folder: Path) -> None:
    """Writes an object for each pipeline and schedule, and a header that lists them."""
    host, features = hl.get_host_target(), hl.TargetFeature
    target = hl.Target(host.os, host.arch, host.bits, [features.CUDA, features.CUDACapability80])
    folder.mkdir()
    hl.compile_standalone_runtime(str(folder / "runtime.o"), target)
    for header in ("HalideBuffer.h", "HalideRuntime.h"):
        shutil.copy(Path(hl.install_dir(), "include", header), folder)
    lines = []
    for name, (make, schedules) in PIPELINES.items():
        functions = [f"halide_{name}_{number}" for number in range(len(schedules))]
        for function, schedule in zip(functions, schedules, strict=True):
            pipeline = make()
            apply(schedule, pipeline)
            files = hl.OutputFileType
            outputs = {files.object: str(folder / f"{function}.o"), files.c_header: str(folder / f"{function}.h")}
            pipeline.output.compile_to(outputs, pipeline.arguments, function, target.with_feature(features.NoRuntime))
            lines.append(f'#include "{function}.h"\n')
        lines.append(f"constexpr std::array k{name.title()} = {{{', '.join(functions)}}};\n")
    (folder / "pipelines.h").write_text("#include <array>\n" + "".join(lines))
