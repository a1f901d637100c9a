"""Nests whose spelling does not fit the others' scheme: moving pointers, row types, unions and complex numbers."""

from contextlib import ExitStack
from dataclasses import replace

from .arrays import Form
from .cells import Cell
from .code import plus
from .loops import free_loops, loop, loops
from .program import Program
from .stencils import choose_grid, nest, small_window
from .values import DOUBLE, FLOAT, UINT8, UINT64, fitted, stored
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


def retyped_rows(program: Program) -> None:
    """The type of a row keeps the width that it was declared with, though the variable changes."""
    program.set_grid("yx")
    program.leave_no_side_below(1)
    source, output = program.new_array("in"), program.grid_array("out", program.new_type())
    program.before.add("long width = w;", f"typedef {output.element} Row[width];")
    if not program.is_cxx:  # g++ takes the width that it finds at the type's first use
        program.before.add("width -= width / 3;")
    nest(small_window(program), [replace(output, name=f"((Row *){output.name})", form=Form.ROWS)], [source], [])
    program.written.add(output.name)
    program.may_be_refused, program.layout = True, ""


def copied_unions(program: Program) -> None:
    """Every byte counts, though a member has padding or is a bool."""
    dice, union = program.dice, program.global_name("Union")
    choose_grid(program, {"x": 1})
    parts = ["struct { char kind; int count; } small;", "bool flag;", "float single;", "short pair[2];"]
    whole, members = dice.pick(
        (UINT64, [*dice.sample(parts, 2), "double real;"]), (UINT8, ["bool flag;", "uint8_t level;"])
    )
    program.helpers.add(f"typedef union {{ {' '.join(dice.shuffled(members))} }} {union};")
    source, output = (program.struct_array(stem, union, (whole,)) for stem in ("in", "out"))
    program.written.add(output.name)
    program.layout, window = "", random_window(program, 1, {"untouched": 2, "clamped": 1})
    place = window.centre() | {axis: window.coordinate(axis, offset) for axis, offset in window.some_offsets().items()}
    target, value = output.at(dice, window.centre()).removesuffix(".m0"), source.at(dice, place).removesuffix(".m0")
    with free_loops(program, window.spans()):
        program.code.add(dice.pick(f"{target} = {value};", f"const {union} held = {value}; {target} = held;"))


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
