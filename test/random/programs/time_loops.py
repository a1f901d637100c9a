"""Loops over time steps, with each way of passing buffers from one step to the next."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import pairwise

from .arrays import Array, Form
from .cells import Cell
from .heads import odd_loop, wants_odd_head
from .host_statements import host_statement
from .loops import loops
from .program import SIZES, Program
from .ranges import Range
from .reductions import reduce_into_result
from .stencils import FUSIBLE_GRIDS, choose_grid, copy_nest, is_nameable, nest, small_window, steer
from .values import Value, fitted, literal
from .windows import Window, operand

STEPS = [0, 1, 2, 3, 4, 5, 7, 9]


@contextmanager
def time_loop(program: Program, steps: list[int] = STEPS) -> Iterator[None]:
    # Over more steps, exact products might underflow.
    program.sizes["duration"] = [count for count in steps if count <= 5 or not program.has_exact_products]
    span, plain = Range("t", "(int)duration"), f"for (int t = 0; t < (int)duration; {program.dice.pick('++t', 't++')})"
    with odd_loop(program, span, "int") if wants_odd_head(program, span) else program.code.block(plain):
        program.in_time_loop = True
        yield
        program.in_time_loop = False
        program.code.add(*program.each_step.lines)


def rotate(program: Program, arrays: list[Array]) -> None:
    """Each takes the next one's buffer."""
    program.written |= {array.name for array in arrays}
    if program.is_cxx and (arrays[0].form is Form.VECTOR or program.dice.chance(0.7)):
        for a, b in pairwise(arrays):
            swaps = ["std::swap({}, {});"] * 2 + ["{}.swap({});", "swap({}, {});"] * (a.form is Form.VECTOR)
            program.code.add(program.dice.choice(swaps).format(a.name, b.name))
    else:
        names = [program.fresh("held"), *(array.name for array in arrays)]
        program.code.add(f"{arrays[0].declaration(names[0])} = {names[1]};")
        program.code.add(*(f"{a} = {b};" for a, b in zip(names[1:], [*names[2:], names[0]], strict=True)))
    if arrays[0].form is Form.POINTER:
        report_where_it_points(program, program.dice.choice(arrays))


def report_where_it_points(program: Program, array: Array) -> None:
    name, alias = array.name, program.fresh("alias")
    match program.dice.pick("never", "address", "guard") if "owners" in program.themes else "name":
        case "name":
            program.after.add(f'report_pointer("{name}", {name});')
        case "guard" if program.is_cxx:
            program.before.add(f'const Finally {alias}([&] {{ report_pointer("{name}", {name}); }});')
        case "address" | "guard":
            program.before.add(f"{array.element} *const *{alias} = &{name};")
            program.after.add(f'report_pointer("{name}", *{alias});')


def sweep(window: Window, output: Array, source: Array, here: list[Array]) -> None:
    program, dice = window.program, window.program.dice
    here = here + ([program.new_array("coefficient")] if dice.chance(0.2) else [])
    extras = []
    if not program.in_sweep and dice.chance(0.15):
        extras.append(operand(by_step(program), source.type.promoted))
    residual = reduce_into_result if not program.in_sweep and dice.chance(0.06) else None
    nest(window, [output], [source], here, extras=extras, finish=residual, oddness=0.2)
    if dice.chance(0.12):
        border_loop(program, output)
    if not program.in_sweep and dice.chance(0.1):
        point_source(program, output)


def by_step(program: Program) -> Value:
    signal = program.plain_array("signal", program.new_type(), {"t": "duration"})
    return signal.read(program.dice, {"t": "t"})


def border_loop(program: Program, field: Array) -> None:
    """Sets one face of the grid, to a constant or to the cells inside or opposite."""
    program.leave_no_side_below(3)
    dice, axis = program.dice, program.dice.choice([axis for axis in program.axes if axis != "n"])
    size, place = SIZES[axis], {axis: axis for axis in program.axes}
    face, inside = dice.pick(("0", "1"), (f"{size} - 1", f"{size} - 2"), ("0", f"{size} - 2"))
    value = dice.pick(field.at(dice, place | {axis: inside}), "0", "1")
    with loops(program, [Range(other, SIZES[other]) for other in program.axes if other != axis]):
        program.assign(field, place | {axis: face}, 0, value)


def point_source(program: Program, field: Array) -> None:
    program.leave_no_side_below(1)
    place = {axis: program.dice.pick(f"{SIZES[axis]} / 2", f"{SIZES[axis]} / 3", "0") for axis in program.axes}
    value = by_step(program) if program.dice.chance(0.7) else literal(1)
    program.assign(field, place, 0, fitted(value, field.type), "+=" if field.type.name == "float" else "=")


def converging(program: Program) -> None:
    """The host tests a residual, perhaps only in some steps."""
    dice = program.dice
    program.set_grid(dice.pick("x", "yx", "yx"))
    program.cells, program.has_host_statements = min(program.cells, 2000), True
    u = program.new_array("u")
    v = program.twin(u, "u")
    with time_loop(program):
        program.code.add("int changed = 0;")

        def count(cell: Cell, value: Value) -> None:
            program.code.add(f"changed += {cell.arithmetic.condition(value, cell.own(u))};")

        nest(small_window(program), [v], [u], [], finish=count, oddness=0.2)
        rotate(program, [u, v])
        when = dice.pick("", "t % 2 == 1 && ")
        program.code.add(f"if ({when}changed % 3 == 0)", dice.pick("  break;", '  printf("%d\\n", changed);'))


def stepped(program: Program) -> None:
    dice = program.dice
    choose_grid(program, FUSIBLE_GRIDS)
    program.cells, program.may_fuse = min(program.cells, 2000), True
    window, u = small_window(program), program.new_array("u")
    forms = {"swap": 8, "ring": 2, "copy": 2, "return": 2, "parity": 1.5, "coupled": 3, "leapfrog": 2, "staged": 2}
    form = dice.weighted(forms | {"swap": 40} if program.is_small else forms)
    v = program.new_array("v_") if form in ("coupled", "return") and dice.chance(0.5) else program.twin(u, "u")
    with time_loop(program):
        match form:
            case "ring":
                sweep(window, following := program.twin(u, "u"), v, [u])
                rotate(program, [u, v, following])
            case "copy":
                sweep(window, v, u, [])
                copy_nest(program, window, u, v)
                program.scratch |= {v.name} if is_nameable(program, v) and dice.chance(0.5) else set()
            case "return" if replace(v, name=u.name) == u:
                with program.sweep() as function:
                    sweep(window, v, u, [])
                program.written.add(u.name)
                program.call(function)
                program.call(function, **{u.name: v.name, v.name: u.name})
            case "return":
                sweep(window, v, u, [])
                sweep(small_window(program), u, v, [])
            case "parity" if u.form is Form.POINTER:
                program.written |= {u.name, v.name}
                program.before.add(f"{u.element} *buffers[2] = {{{u.name}, {v.name}}};")
                other = dice.pick("buffers[(t + 1) % 2]", "buffers[1 - t % 2]", "buffers[~t & 1]")
                sweep(window, replace(u, name=other), replace(u, name="buffers[t % 2]"), [])
            case "coupled":
                sweep(window, v, u, [v])
                sweep(small_window(program), u, v, [u])
            case "staged":
                sweep(window, flux := program.new_array("flux"), u, [])
                sweep(small_window(program), v, flux, [u])
                rotate(program, [u, v])
                program.scratch |= {flux.name} if is_nameable(program, flux) and dice.chance(0.6) else set()
            case _:
                sweep(window, v, u, [v] * (form == "leapfrog"))
                rotate(program, [u, v])
        if "host" in program.themes or dice.chance(0.05):
            twin = v if replace(v, name=u.name) == u and form != "parity" else None
            for _ in range(dice.pick(1, 1, 2)):
                host_statement(program, u, twin)
            program.scratch.clear()
    if dice.chance(0.1) and not program.has_host_statements and not program.themes:
        program.clauses.append(f"steps({dice.randint(1, 4)})")
    else:
        steer(program, 0.03)
