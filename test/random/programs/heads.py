"""Loop heads with limits, starts and steps that may be extreme. Each visits some of a range's cells, in order."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from .code import negated, plus
from .inputs import RANGES, extremes_of
from .program import Program
from .ranges import Range

WIDE = ["size_t", "size_t", "long", "long", "unsigned", "int"]
UNSIGNED = ["size_t", "unsigned", "unsigned", "uint16_t"]


@dataclass(frozen=True)
class Head:
    text: str
    inside: list[str] = field(default_factory=list)  # the first statements of the body
    tail: str = ""


class Heads:
    def __init__(self, program: Program, span: Range, index: str) -> None:
        self.program, self.dice, self.span, self.index = program, program.dice, span, index
        self.x, self.first = span.counter, int(span.before)

    def while_also(self, condition: str, step: str = "") -> Head:
        """The plain loop, which ends as soon as the condition fails."""
        start, test = f"{self.index} {self.x} = {self.first}", self.span.test(self.program)
        step = step or f"++{self.x}"
        if self.dice.chance(0.3 if self.x == "t" else 0.06):
            self.program.may_be_refused = True
            return Head(f"for ({start}; {test}; {step})", [f"if (!({condition}))", "  break;"])
        return Head(f"for ({start}; {' && '.join(self.dice.shuffled([test, condition]))}; {step})")

    def second_limit(self) -> Head:
        of = self.dice.choice(WIDE)
        limit = self.program.new_input("limit", of, [self.first + more for more in (3, 40, 100, 5000)], extremes_of(of))
        forms = ["{x} < {0}", "{x} < {0}", "{x} <= {0}", "{0} > {x}", "{x} + 1 <= {0}", "{x} + 2 < {0}"]
        return self.while_also(self.dice.choice(forms).format(limit, x=self.x))

    def stop(self) -> Head:
        """Which the counter may have passed from the start, or may step over."""
        of, step = self.dice.choice(WIDE), self.dice.pick(1, 1, 1, 2, 3)
        met = [self.first + step * trips for trips in (2, 20, 70, 5000)]
        missed = extremes_of(of) + [-1] * 5 * (RANGES[of][0] < 0)
        missed += [self.first - 1] * 3 * (self.first > 0) + [met[0] + 1] * 5 * (step > 1)
        return self.while_also(f"{self.x} != {self.program.new_input('stop', of, met, missed)}", f"{self.x} += {step}")

    def companion(self) -> Head:
        """A second variable, whose step may never bring it to its limit."""
        of, name = self.dice.pick("int", "long"), self.program.fresh("ray")
        step = self.program.new_input("step", of, [1, 1, 2, 3], [0, -1, -3])
        self.program.code.add(f"{of} {name} = 50;")
        condition, sign = self.dice.pick((f"{name} < 400", "+"), (f"{name} <= 99", "+"), (f"{name} > -300", "-"))
        return self.while_also(condition, f"++{self.x}, {name} {sign}= {step}")

    def narrow_companion(self) -> Head:
        """A second counter, which may have to wrap before it meets its limit."""
        of, name = self.dice.pick("uint8_t", "uint16_t", "unsigned", "size_t"), self.program.fresh("tick")
        start = self.program.new_input("start", of, [0, 7, 60], [RANGES[of][1] - below for below in (0, 2, 30)])
        self.program.code.add(f"{of} {name} = {start};")
        return self.while_also(f"{name} != {self.dice.pick(100, 200)}", f"++{self.x}, ++{name}")

    def late_start(self) -> Head:
        of, at, span = self.dice.choice(WIDE), f"at_{self.x}", self.span
        beyond = [value for value in extremes_of(of) if value > 0]
        start = self.program.new_input("start", of, [self.first + more for more in (0, 0, 1, 5)], beyond)
        test = f"{at} < {span.size}" + f" && {plus(at, span.after)} < {span.size}" * (span.after != 0)
        return Head(f"for ({of} {at} = {start}; {test}; ++{at})", [f"const {self.index} {self.x} = {at};"])

    def sequence_numbers(self) -> Head:
        """The counter runs from anywhere, and so may wrap on its way."""
        of, at, span = self.dice.choice(UNSIGNED), f"at_{self.x}", self.span
        start = self.program.new_input("start", of, [0, 7, 1000], [RANGES[of][1] - below for below in (0, 2, 30)])
        margin = self.first + int(span.after)
        trips = f"({span.size} > {margin} ? {span.size} - {margin} : 0)" if margin else span.size
        test = self.dice.pick(f"{at} != ({of})({start} + {trips})", f"({of})({at} - {start}) < {trips}")
        cell = plus(f"({of})({at} - {start})", self.first)
        return Head(f"for ({of} {at} = {start}; {test}; ++{at})", [f"const {self.index} {self.x} = {cell};"])

    def narrow(self) -> Head:
        """No size reaches 2^15."""
        of, at = self.dice.pick("short", "uint16_t", "uint8_t"), f"at_{self.x}"
        test = self.span.test(self.program, at) + f" && {at} < {self.dice.pick(200, 255)}" * (of == "uint8_t")
        return Head(f"for ({of} {at} = {self.first}; {test}; ++{at})", [f"const {self.index} {self.x} = {at};"])

    def without_for(self) -> Head:
        program, following = self.program, self.program.fresh("next")
        program.code.add(f"{self.index} {following} = {self.first};")
        test, take = self.span.test(program, following), f"const {self.index} {self.x} = {following}++;"
        if self.dice.chance(0.9):
            return Head(f"if ({test}) do", [take], f" while ({test});")
        program.may_be_refused = True
        return Head(self.dice.pick("for (;;)", "while (1)"), [f"if (!({test}))", "  break;", take])

    def countdown(self) -> Head:
        """An unsigned counter ends by going below zero."""
        of, at, span = self.dice.pick("size_t", "unsigned"), f"at_{self.x}", self.span
        last = f"{of} {at} = ({of}){span.size} - 1"
        tests = [f"{at} != {'SIZE_MAX' if of == 'size_t' else 'UINT_MAX'}", f"{at} < {span.size}", f"{at} + 1 != 0"]
        heads = [f"for ({last}; {test}; --{at})" for test in tests] + [f"for ({of} {at} = {span.size}; {at}--;)"]
        inside = [f"const {self.index} {self.x} = {at};"]
        if holds := span.holds(self.program):
            inside += [f"if (!({' && '.join(holds)}))", "  continue;"]
        return Head(self.dice.choice(heads), inside)

    def floor(self) -> Head:
        """Going down, to a second limit that may be far below."""
        of, at, span = self.dice.pick("long", "int"), f"at_{self.x}", self.span
        floor = self.program.new_input("floor", of, [0, 1, 2], extremes_of(of))
        last = plus(f"(long){span.size} - 1", negated(span.after))
        test = f"{at} >= {self.first} && {at} {self.dice.pick('>', '>=')} {floor}"
        return Head(f"for (long {at} = {last}; {test}; --{at})", [f"const {self.index} {self.x} = {at};"])

    def any(self) -> Head:
        if self.span.is_down:
            return self.dice.pick(self.countdown, self.countdown, self.floor)()
        forms = {
            self.second_limit: 10,
            self.stop: 5,
            self.late_start: 4,
            self.narrow: 2,
            self.without_for: 2,
            self.companion: 0.5,
            self.narrow_companion: 1,
            self.sequence_numbers: 1,
        }
        return self.dice.weighted(forms)()


def wants_odd_head(program: Program, span: Range) -> bool:
    """The first loop that can have one is likely to, and the others less so."""
    has_plain_ends = isinstance(span.before, int) and isinstance(span.after, int)
    return "heads" in program.themes and has_plain_ends and program.dice.chance(0.6 / 3 ** program.names["head"])


@contextmanager
def odd_loop(program: Program, span: Range, index: str) -> Iterator[None]:
    program.fresh("head")
    head = Heads(program, span, index).any()
    with program.code.block(head.text, head.tail):
        program.code.add(*head.inside)
        yield
