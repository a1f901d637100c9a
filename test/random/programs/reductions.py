"""Associative updates, and the nests that reduce or scan with them."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from .cells import Cell
from .loops import free_loops, loop, loops
from .program import SIZES, Program
from .ranges import Range
from .results import new_result
from .stencils import GRIDS, choose_grid, nest, small_window, steer
from .values import (
    BOOL,
    DOUBLE,
    FLOAT,
    INT,
    INTEGERS,
    LONG,
    UINT8,
    UINT64,
    UNSIGNED,
    Type,
    Value,
    binary,
    cast,
    fitted,
    remainder,
)
from .windows import operand, random_window


@dataclass(frozen=True)
class Total:
    type: Type
    first: str
    update: Callable[[str, Value], str]  # the statement that takes a term into a variable


def allow_float_sums(program: Program) -> None:
    """All other arithmetic is then on integers, and these sums are of small whole numbers, so every order is exact."""
    program.types = dict(INTEGERS)
    program.clauses.append("fp(reassociate)")


def integer(value: Value) -> Value:
    return operand(value, INT)


def random_sum(program: Program) -> Total:
    dice = program.dice
    of = dice.pick(FLOAT, DOUBLE) if "fp(reassociate)" in program.clauses else dice.pick(INT, LONG, UNSIGNED, UINT64)
    form = dice.pick("{0} += {1};", "{0} += {1};", "{0} -= {1};", "{0} = {1} + {0};")
    limit = 16 if of.floating else 1000
    return Total(of, "3", lambda total, term: form.format(total, remainder(integer(term), limit)))


def random_best(cell: Cell, may_forget: bool) -> Total:
    dice, of = cell.dice, cell.work
    which, beats = dice.pick(("max", ">"), ("min", "<"))
    forms = [f"if ({{1}} {beats}{dice.pick('', '=')} {{0}}) {{0}} = {{1}};", f"{{0}} = {which}imum({{1}}, {{0}});"]
    forms += [f"{{0}} = {which}imum({{0}}, {{1}});"] * (may_forget or not of.floating)
    forms += [f"{{0}} = std::{which}({{0}}, {{1}});"] * cell.program.is_cxx
    forms += [f"{{0}} = f{which}{'f' * (of is FLOAT)}({{0}}, {{1}} + 0);"] * of.floating
    form = dice.choice(forms)
    return Total(of, "100" if which == "min" else "0", lambda total, term: form.format(total, cast(term, of)))


def random_total(cell: Cell, may_forget: bool = True) -> Total:
    dice = cell.dice
    match dice.weighted({"sum": 6, "best": 5, "product": 1, "bits": 2, "logic": 1, "flag": 0.5, "count": 1, "last": 1}):
        case "sum":
            return random_sum(cell.program)
        case "best":
            return random_best(cell, may_forget)
        case "product":
            return Total(
                dice.pick(UNSIGNED, UINT64), "3", lambda total, term: f"{total} *= (unsigned){integer(term)} | 1;"
            )
        case "bits":
            sign = dice.pick("^", "^", "|", "&")
            return Total(dice.pick(UNSIGNED, UINT8), "85", lambda total, term: f"{total} {sign}= {integer(term)};")
        case "logic":
            logic, first = dice.pick(("&&", "1"), ("||", "0"))
            return Total(BOOL, first, lambda total, term: f"{total} = {total} {logic} {term} > 0;")
        case "flag":
            return Total(INT, "0", lambda total, term: f"if ({cell.arithmetic.condition(term, term)}) {total} = 1;")
        case "count":
            return Total(INT, "0", lambda total, term: f"if ({cell.arithmetic.condition(term, term)}) ++{total};")
    axis = dice.choice(cell.program.axes)
    return Total(INT, "-1", lambda total, term: f"if ({cell.arithmetic.condition(term, term)}) {total} = {axis};")


def reduce_into_result(cell: Cell, term: Value, may_forget: bool = True) -> None:
    program, dice = cell.program, cell.dice
    if dice.chance(0.15):
        best, term = new_result(program, "best", cell.work, "0"), cast(term, cell.work)
        places = [f"{new_result(program, 'at', LONG, '-1')} = {axis}" for axis in program.axes]
        program.code.add(f"if ({term} {dice.pick('>', '>=', '<', '<=')} {best})")
        program.code.add(f"  {best} = {term.text}, {', '.join(places)};")
        return
    total = random_total(cell, may_forget)
    if dice.chance(0.15):
        array = program.plain_array("total", total.type, {})
        program.written.add(array.name)
        program.has_whole_numbers |= total.type.floating and "fp(reassociate)" in program.clauses
        variable = array.at(dice, {})
    else:
        variable = new_result(program, "total", total.type, total.first).text
    mask = f"if ({dice.choice(program.axes)} % 3 != 1) " * dice.chance(0.2)
    program.code.add(mask + total.update(variable, term))


def reduction(program: Program) -> None:
    dice = program.dice
    if dice.chance(0.25):
        allow_float_sums(program)
    choose_grid(program, GRIDS)

    def finish(cell: Cell, term: Value) -> None:
        for _ in range(dice.weighted({1: 15 if program.is_small else 5, 2: 3, 3: 1})):
            reduce_into_result(cell, term)

    source, outputs = program.new_array("in"), [program.new_array("out")] if dice.chance(0.5) else []
    if dice.chance(0.3 if program.is_small else 0.6):
        nest(small_window(program), outputs, [source], [], finish=finish, oddness=0.3)
    else:
        nest(random_window(program, 0), outputs, [], [source, program.new_array("in")], finish=finish, oddness=0.3)
    steer(program, 0)


def solver(program: Program) -> None:
    """Updates, stencils and dot products, each of which may use the totals before it."""
    dice = program.dice
    if dice.chance(0.3):
        allow_float_sums(program)
    program.set_grid(dice.pick("x", "yx", "yx"))
    vectors = [program.new_array("vector", of=program.new_type()) for _ in range(dice.randint(3, 4))]
    factors: list[Value] = []
    for _ in range(dice.randint(2, 4)):
        output, source, other = dice.sample(vectors, 3)
        window = small_window(program) if dice.chance(0.3) else random_window(program, 0)
        cell = Cell(window, source.type)
        cell.extras = [operand(factor, cell.work) for factor in factors[-2:] if dice.chance(0.7)]
        total = random_sum(program) if dice.chance(0.7) or not factors else None
        variable = new_result(program, "dot", total.type, total.first).text if total else ""
        with free_loops(program, window.spans(), 0):
            value = cell.compute([source], [output] * dice.chance(0.6), 0)
            if not total or dice.chance(0.7):
                cell.store(output, value)
            if total:
                program.code.add(total.update(variable, binary(value, "*", cell.own(other))))
        if total:
            factors.append(cell.named(remainder(Value(f"(long){variable}", LONG, LONG.most), 97)))


def scan(program: Program) -> None:
    dice = program.dice
    if dice.chance(0.25):
        allow_float_sums(program)
    choose_grid(program, {"x": 5, "yx": 6, "zyx": 1})
    program.cells = 3 * program.cells if program.axes == ["x"] else program.cells
    source, window = program.new_array("in"), random_window(program, dice.pick(0, 0, 0, 1))
    cell = Cell(window, source.type)
    totals = [random_total(cell) for _ in range(dice.pick(1, 1, 1, 2))]
    outputs = [program.new_array("out", of=total.type) for total in totals]
    # Totals that came back as terms would outgrow the bound on the source's values.
    program.may_overlap &= source.type not in (INT, LONG)
    spans = dice.shuffled(window.spans()) if dice.chance(0.2) else window.spans()
    is_one_line = len(spans) == 1 or dice.chance(0.1)
    names = [
        new_result(program, "total", t.type, t.first).text if is_one_line else program.fresh("run") for t in totals
    ]
    with loops(program, spans[:-1]):
        if not is_one_line:
            program.code.add(*(f"{t.type.name} {name} = {t.first};" for t, name in zip(totals, names, strict=True)))
        with loop(program, replace(spans[-1], is_down=dice.chance(0.2))):
            term = cell.compute([source], [], 0.2)
            for total, name, output in zip(totals, names, outputs, strict=True):
                statements = [total.update(name, term), f"{output.at(dice, window.centre())} = {name};"]
                if statements[0].startswith(f"{name} +=") and dice.chance(0.3):
                    statements[0] = f"if ({cell.arithmetic.condition(term, term)}) {statements[0]} else {name} = 0;"
                program.code.add(*dice.shuffled(statements))
                program.written.add(output.name)
        if not is_one_line and dice.chance(0.4):
            ends = program.plain_array("ends", totals[0].type, {s.counter: s.size for s in spans[:-1]})
            program.assign(ends, window.centre(), 0, names[0])


def summed_table(program: Program) -> None:
    """Running sums that pass through the array itself."""
    dice = program.dice
    program.set_grid(dice.pick("x", "yx", "yx", "nyx"))
    table, source = program.new_array("table", of=dice.pick(UNSIGNED, UINT64)), program.new_array("in")
    centre = {axis: axis for axis in program.axes}
    term = fitted(source.read(dice, centre), table.type)

    def back(*axes: str) -> str:
        return table.at(dice, centre | {axis: f"{axis} - 1" for axis in axes})

    def spans(*skipping: str) -> list[Range]:
        return [Range(axis, SIZES[axis], int(axis in skipping)) for axis in program.axes]

    match dice.pick("line", "corners", "rows") if "y" in program.axes else "line":
        case "line":
            with loops(program, spans(axis := dice.choice(program.axes))):
                program.assign(table, centre, 0, back(axis), dice.pick("+=", "+=", "^="))
        case "corners":
            with loops(program, spans("y", "x")):
                program.assign(table, centre, 0, f"({term}) + {back('x')} + {back('y')} - {back('y', 'x')}")
        case "rows":
            with loops(program, spans()[:-1]):
                program.code.add(f"{table.type.name} row = 0;")
                with loop(program, spans()[-1]):
                    program.code.add(f"row += {term};")
                    program.assign(table, centre, 0, f"row + (y > 0 ? {back('y')} : 0)")


def line_totals(program: Program) -> None:
    """A total for each row or column, kept in its element."""
    dice = program.dice
    program.set_grid(dice.pick("yx", "yx", "zyx"))
    source, window = program.new_array("in"), random_window(program, dice.pick(0, 1))
    cell, kept = Cell(window, source.type), dice.sample(program.axes, dice.randint(1, len(program.axes) - 1))
    total = random_total(cell)
    totals = program.plain_array("totals", total.type, {axis: SIZES[axis] for axis in kept})
    program.written.add(totals.name)
    with loops(program, window.spans()):
        term = cell.compute([source], [], 0.2)
        program.code.add(total.update(totals.at(dice, window.centre()), term))
