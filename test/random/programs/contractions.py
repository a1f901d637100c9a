"""Matrix products, layers and filters, with and without tensor cores."""

from contextlib import ExitStack

from .arrays import Array
from .code import plus
from .loops import loop, loops
from .program import Program
from .ranges import Range
from .values import DOUBLE, FLOAT, HALF, INT, INT8, INT16, UINT8, UNSIGNED, Type

BYTES = [(a, b, INT) for a in (INT8, UINT8) for b in (INT8, UINT8)]
NARROW = [(HALF, HALF, FLOAT), (HALF, HALF, FLOAT), *BYTES]
WIDE = [(FLOAT, FLOAT, FLOAT), (FLOAT, FLOAT, FLOAT), (DOUBLE, DOUBLE, DOUBLE)]
MIXED = [(UINT8, FLOAT, FLOAT), (FLOAT, FLOAT, DOUBLE), (INT16, INT8, INT), (UNSIGNED, UNSIGNED, UNSIGNED)]


def choose_types(program: Program, on_tensor_cores: list[tuple[Type, Type, Type]]) -> tuple[Type, Type, Type]:
    """Of the two operands and the sum."""
    program.has_constant_sizes = False  # for tensor cores, a small product is no product
    if not on_tensor_cores or program.dice.chance(0.6):
        return program.dice.choice(3 * WIDE + NARROW + MIXED)
    types = program.dice.choice(on_tensor_cores)
    program.clauses.append("tensor(tf32)" if types[0] is FLOAT else "tensor")
    program.has_whole_numbers = True
    program.may_overlap = False
    return types


def product(program: Program, a: str, b: str, of: Type) -> str:
    a, b = program.dice.shuffled([f"({of.name}){a}", f"({of.name}){b}"])
    return f"{a} * {b}"


def declare_sum(program: Program, of: Type, axis: str, size: str) -> None:
    has_bias = program.dice.chance(0.3)
    bias = program.plain_array("bias", of, {axis: size}).at(program.dice, {axis: axis}) if has_bias else "0"
    program.code.add(f"{of.name} sum = {bias};")


def store_sum(program: Program, output: Array) -> None:
    place = {axis: axis for axis in output.extents}
    old = output.at(program.dice, place)
    program.assign(output, place, 0, program.dice.pick("sum", "sum", "maximum(sum, 0)", f"sum / 3 + {old}", "sum / 4"))


def matrix_product(program: Program) -> None:
    dice = program.dice
    left, right, of = choose_types(program, NARROW + WIDE)
    program.sizes |= {"rows": [1, 7, 16, 33, 70], "columns": [1, 8, 24, 65], "terms": [1, 5, 16, 32, 41]}
    program.sizes |= {"batches": [1, 2]} if dice.chance(0.2) else {}
    batch = {"n": "batches"} if "batches" in program.sizes else {}
    i, j, k = ("i", "rows"), ("j", "columns"), ("k", "terms")
    a = program.new_array("a", batch | dict(dice.pick([i, k], [i, k], [k, i])), left)
    b = program.new_array("b", dice.pick(batch, {}) | dict(dice.shuffled([k, j])), right)
    c = program.new_array("c", batch | dict(dice.pick([i, j], [i, j], [j, i])), of)
    place = {axis: axis for axis in "nijk"}
    term = product(program, a.at(dice, place), b.at(dice, place), of)
    if not program.clauses and of.floating and dice.chance(0.15):
        term = f"fabs({term.replace(f' * ({of.name})', f' - ({of.name})')})"
    cells = [Range(*axis, is_down=dice.chance(0.1)) for axis in [*batch.items(), *dice.shuffled([i, j])]]
    terms = Range(*k, is_down=dice.chance(0.1))
    if dice.chance(0.35):
        with loops(program, dice.shuffled([*cells, terms])):
            program.assign(c, place, 0, term, dice.pick("+=", "+=", "-="))
        return
    with loops(program, cells):
        declare_sum(program, of, *j)
        with loop(program, terms):
            program.code.add(f"sum += {term};")
        store_sum(program, c)


def layer(program: Program) -> None:
    """Dense, depthwise, or a filter on one channel."""
    dice, code = program.dice, program.code
    kind = dice.pick("dense", "dense", "depthwise", "depthwise", "filter")
    stride, dilation = (dice.pick(1, 1, 1, 2), dice.pick(1, 1, 1, 2)) if kind == "dense" else (1, 1)
    left, right, of = choose_types(program, NARROW + WIDE * (kind == "dense"))
    program.index = dice.pick("int", "int", "long")
    size = dice.pick(1, 2, 3, 3, 3) if kind == "dense" else dice.pick(3, 3, 4, 5, 7)
    program.sizes |= {"h": [1, 3, 6], "w": [1, 4, 9]} if kind == "dense" else {"h": [1, 7, 20], "w": [2, 14, 37]}
    program.sizes |= {"batches": [1, 2]} | ({"filters": [1, 5, 8]} if kind != "filter" else {})
    program.sizes |= {"channels": [1, 3, 8, 16]} if kind == "dense" else {}
    f = [("f", "filters")] * (kind != "filter")
    c = [("c", "channels")] if kind == "dense" else f
    padding = dice.pick("none", "test", "test", "select", "clamp")
    margin = 0 if padding == "none" else size // 2 * dilation
    extra = (size - 1) * dilation if padding == "none" else 0
    height, width = (plus(side if stride == 1 else f"{stride} * {side}", extra) for side in "hw")
    is_planar = dice.chance(0.3 if kind == "dense" else 0.8)

    def laid_out(
        first: list[tuple[str, str]], plane: list[tuple[str, str]], last: list[tuple[str, str]]
    ) -> dict[str, str]:
        return dict(first + last + plane if is_planar else first + plane + last)

    images = program.plain_array("in", left, laid_out([("n", "batches")], [("v", height), ("u", width)], c))
    weights = program.plain_array("weights", right, laid_out(f, [("r", str(size)), ("s", str(size))], c))
    output = program.plain_array("out", of, laid_out([("n", "batches")], [("y", "h"), ("x", "w")], f))
    place = {axis: axis for axis in "nfcrsvu"}
    inside = f"v >= 0 && v < {height} && u >= 0 && u < {width}"
    if padding == "clamp":
        place |= {"v": f"clamped_{program.index}(v, {height})", "u": f"clamped_{program.index}(u, {width})"}
    pixel = f"({inside} ? {images.at(dice, place)} : 0)" if padding == "select" else images.at(dice, place)
    taps = [Range("r", str(size)), Range("s", str(size))]
    channels = [Range(*axis) for axis in c if kind == "dense"]
    with loops(program, [Range(*axis) for axis in output.extents.items()]):
        declare_sum(program, of, *(f[0] if f else ("n", "batches")))
        with ExitStack() as stack:
            stack.enter_context(loops(program, channels + taps if is_planar else taps))
            for name, cell, tap in ("vyr", "uxs"):
                code.add(f"const {program.index} {name} = {plus(f'{cell} * {stride} + {tap} * {dilation}', -margin)};")
            if padding == "test":
                stack.enter_context(code.block(f"if ({inside})"))
            with loops(program, [] if is_planar else channels):
                code.add(f"sum += {product(program, pixel, weights.at(dice, place), of)};")
        store_sum(program, output)
