"""The ways to write loops over a box of cells."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace

from .code import negated, plus
from .heads import odd_loop, wants_odd_head
from .program import Program
from .ranges import Range
from .results import house_result
from .values import INDICES


@contextmanager
def loop(program: Program, span: Range) -> Iterator[None]:
    dice, code, index, x = program.dice, program.code, program.index, span.counter
    if wants_odd_head(program, span):
        with odd_loop(program, span, index):
            yield
        return
    inner = ""
    if span.is_down and program.is_signed:
        head = f"for ({index} {x} = {span.end} - 1; {x} >= {span.before}; --{x})"
    elif span.is_down and span.after == 0:
        head = f"for ({index} {x} = {span.size}; {x}-- > {span.before};)"
    elif span.is_down:
        head = f"for ({index} up_{x} = {span.before}; {span.test(program, f'up_{x}')}; ++up_{x})"
        inner = f"const {index} {x} = {span.end} - 1 - ({plus(f'up_{x}', negated(span.before))});"
    elif dice.chance(0.05):
        head = f"for ({index} from_{x} = 0; {span.test(program, plus(f'from_{x}', span.before))}; from_{x} += 1)"
        inner = f"const {index} {x} = {plus(f'from_{x}', span.before)};"
    elif dice.chance(0.2 if "owners" in program.themes else 0.06) and not program.in_sweep:
        outside = house_result(program, "counter", INDICES[index], "77", is_read=dice.chance(0.7))
        head = f"for ({outside} = {span.before}; {span.test(program, outside)}; {outside}++)"
        inner = f"const {index} {x} = {outside};"
    elif dice.chance(0.04):
        following = program.fresh("next")
        code.add(f"{index} {following} = {span.before};")
        head, inner = f"while ({span.test(program, following)})", f"const {index} {x} = {following}++;"
    elif span.before == span.after == 0 and dice.chance(0.05):
        head = f"for ({index} {x} = 0; {x} != {span.size}; ++{x})"
    else:
        head = f"for ({index} {x} = {span.before}; {span.test(program)}; ++{x})"
    with code.block(head):
        code.add(*filter(None, [inner]))
        yield


@contextmanager
def loops(program: Program, spans: list[Range]) -> Iterator[None]:
    """In the order given."""
    with ExitStack() as stack:
        for span in spans:
            stack.enter_context(loop(program, span))
        yield


@contextmanager
def tiled_loops(program: Program, spans: list[Range]) -> Iterator[None]:
    code, index = program.code, program.index
    tiles = {span: program.dice.pick(4, 7, 16, 32) for span in spans[-program.dice.randint(1, 2) :]}
    with ExitStack() as stack:
        stack.enter_context(loops(program, [span for span in spans if span not in tiles]))
        for span, tile in tiles.items():
            start = f"{span.counter}0"
            head = f"for ({index} {start} = {span.before}; {span.test(program, start)}; {start} += {tile})"
            stack.enter_context(code.block(head))
        for span, tile in tiles.items():
            x, end = span.counter, f"{span.counter}0 + {tile}"
            test = program.dice.pick(f"{x} < {end} && {span.test(program)}", f"{x} < minimum({end}, {span.end})")
            stack.enter_context(code.block(f"for ({index} {x} = {x}0; {test}; ++{x})"))
        yield


@contextmanager
def flat_loop(program: Program, spans: list[Range]) -> Iterator[None]:
    code, index = program.code, program.index
    with code.block(f"for ({index} cell = 0; cell < {' * '.join(span.size for span in spans)}; ++cell)"):
        quotient = "cell"
        for span in reversed(spans):
            code.add(f"const {index} {span.counter} = {quotient}{'' if span is spans[0] else f' % {span.size}'};")
            quotient += f" / {span.size}"
        if tests := [test for span in spans for test in span.holds(program)]:
            code.add(f"if (!({' && '.join(tests)}))", "  continue;")
        yield


@contextmanager
def sparse_loops(program: Program, spans: list[Range]) -> Iterator[None]:
    """Over a part of the box: every other cell, red cells, or a triangle."""
    *outer, last = spans
    x, first, test, step = last.counter, str(last.before), last.test(program), program.dice.pick(2, 3)
    match program.dice.pick("stride", "red", "triangle") if outer else "stride":
        case "red":
            first, step = plus(first, f"({outer[-1].counter} & 1)"), 2
        case "triangle":
            test, step = f"{test} && {x} <= {outer[-1].counter}", 1
    with loops(program, outer), program.code.block(f"for ({program.index} {x} = {first}; {test}; {x} += {step})"):
        yield


@contextmanager
def free_loops(program: Program, spans: list[Range], oddness: float = 1) -> Iterator[None]:
    """In any order and form, for cells that are independent. Odd forms keep nests from fusing."""
    dice = program.dice
    form = dice.weighted({loops: 20, tiled_loops: oddness, flat_loop: len(spans) > 1, sparse_loops: oddness})
    if form is loops:
        spans = [replace(span, is_down=dice.chance(0.2 if "heads" in program.themes else 0.06)) for span in spans]
    with form(program, dice.shuffled(spans) if dice.chance(0.12) and form is not flat_loop else spans):
        yield
