"""Nests whose spelling does not fit the others' scheme: moving pointers and complex numbers."""

from contextlib import ExitStack

from .cells import Cell
from .code import plus
from .loops import loop, loops
from .program import Program
from .values import DOUBLE, FLOAT, fitted, stored
from .windows import operand, random_window


def moving_pointers(program: Program) -> None:
    """Row pointers, or pointers that each cell moves on."""
    dice, code = program.dice, program.code
    program.set_grid("yx")
    program.index = dice.pick("int", "long")
    extents = {"y": "h", "x": "w"}
    source, output = (program.plain_array(stem, program.new_type(), extents) for stem in ("in", "out"))
    program.written.add(output.name)
    window = random_window(program, 2, {"untouched": 1})
    cell, (rows, columns) = Cell(window, source.type), window.spans()
    is_bumped = dice.chance(0.5)
    with loop(program, rows):
        start = plus("y * w", columns.before if is_bumped else 0)
        code.add(f"const {source.element} *from = {source.name} + {start};")
        code.add(f"{output.element} *to = &{output.name}[{start}];")
        with ExitStack() as stack:
            if is_bumped and dice.chance(0.5):
                code.add(f"{program.index} left = {columns.end} - {columns.before};")
                stack.enter_context(code.block("if (left > 0) do", " while (--left);"))
            else:
                stack.enter_context(loop(program, columns))
            places = [window.some_offsets() for _ in range(dice.randint(2, 5))]
            texts = [plus(f"{p.get('y', 0)} * w{'' if is_bumped else ' + x'}", p.get("x", 0)) for p in places]
            taps = [operand(stored(f"from[{text}]", source.type), cell.work) for text in texts]
            value = cell.named(cell.arithmetic.weighted_sum(taps))
            code.add(f"{'*to++' if is_bumped else 'to[x]'} = {fitted(value, output.type)};", *["++from;"] * is_bumped)


def complex_field(program: Program) -> None:
    dice = program.dice
    program.set_grid(dice.pick("x", "yx"))
    real = dice.pick(FLOAT, DOUBLE)
    of = f"std::complex<{real.name}>" if program.is_cxx else f"{real.name} _Complex"
    source, output = (program.struct_array(stem, of, (real, real)) for stem in ("in", "out"))
    program.written.add(output.name)
    window = random_window(program, 1, {"untouched": 2, "clamped": 1, "periodic": 1})

    def tap() -> str:
        place = {axis: window.coordinate(axis, offset) for axis, offset in window.some_offsets().items()}
        return source.at(dice, window.centre() | place).removesuffix(".m0")

    terms = [dice.pick(tap(), f"{tap()} * {tap()}", f"({real.name})0.3 * {tap()}") for _ in range(dice.randint(2, 4))]
    with loops(program, window.spans()):
        target = output.at(dice, window.centre()).removesuffix(".m0")
        program.code.add(f"{target} {dice.pick('=', '+=', '*=')} {dice.pick(' + ', ' - ').join(terms)};")
