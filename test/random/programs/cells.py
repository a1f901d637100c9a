"""What one cell computes from the arrays around it."""

import math
from contextlib import ExitStack
from dataclasses import replace

from .arrays import Array
from .code import negated, plus
from .expressions import Arithmetic
from .factors import new_factor
from .program import SIZES, Program
from .values import INT, Type, Value, binary, cast, fitted, literal, remainder, result, select, stored, unsigned_form
from .windows import RADII, Window, operand


class Cell:
    def __init__(self, window: Window, work: Type, is_recurrent: bool = False) -> None:
        self.window, self.work, self.is_recurrent = window, work.promoted, is_recurrent
        self.program: Program = window.program
        self.dice = self.program.dice
        self.arithmetic = Arithmetic(self.program, self.work)
        self.extras: list[Value] = []  # that the result should use, such as what varies by step

    def named(self, value: Value, qualifier: str = "const ") -> Value:
        name, of = self.program.fresh("v"), value.type.promoted
        self.program.code.add(f"{qualifier}{of.name} {name} = {value.text};")
        return Value(name, of, value.bound)

    def member_of(self, array: Array) -> int:
        return self.dice.randrange(len(array.members))

    def own(self, array: Array) -> Value:
        return self.window.tap(array, self.member_of(array), {}, self.work)

    def taps(self, array: Array, count: int) -> list[Value]:
        member = self.member_of(array)
        return [self.window.tap(array, member, self.window.some_offsets(), self.work) for _ in range(count)]

    def around(self, array: Array) -> Value:
        """Some function of the window."""
        if self.program.is_small and self.dice.chance(0.9):
            return self.named(self.arithmetic.weighted_sum(self.taps(array, self.dice.randint(1, 3))))
        match self.dice.weighted({"sum": 8, "tree": 4, "loop": 7, "sort": 0.4}):
            case "sum":
                return self.named(self.arithmetic.weighted_sum(self.taps(array, self.dice.randint(2, 7))))
            case "tree":
                taps = [self.named(tap) for tap in self.taps(array, self.dice.randint(1, 4))]
                return self.named(self.arithmetic.tree(taps))
            case "sort":
                return self.median(self.taps(array, self.dice.pick(3, 4, 5)))
        return self.tap_loops(array)

    def median(self, taps: list[Value]) -> Value:
        code, name, of = self.program.code, self.program.fresh("sorted"), taps[0].type.promoted
        code.add(f"{of.name} {name}[{len(taps)}];", *(f"{name}[{i}] = {tap.text};" for i, tap in enumerate(taps)))
        if self.program.is_cxx and not of.floating:  # A NaN would break the order that the library needs.
            middle, end = f"{name} + {len(taps) // 2}", f"{name} + {len(taps)}"
            code.add(self.dice.pick(f"std::sort({name}, {end});", f"std::nth_element({name}, {middle}, {end});"))
        else:
            code.add(f"for (int pass = {len(taps) - 1}; pass > 0; --pass)")
            with code.block("for (int k = 0; k < pass; ++k)"), code.block(f"if ({name}[k + 1] < {name}[k])"):
                code.add(f"const {of.name} held = {name}[k];", f"{name}[k] = {name}[k + 1];", f"{name}[k + 1] = held;")
        return Value(f"{name}[{len(taps) // 2}]", of, taps[0].bound)

    def weight(self, places: dict[str, str], widths: dict[str, int]) -> Value:
        if not places:
            return self.arithmetic.constant()
        extents = {axis: str(width) for axis, width in widths.items()}
        if not self.arithmetic.is_exact and (math.prod(widths.values()) > 49 or self.dice.chance(0.6)):
            of = self.work if self.work.floating else self.dice.choice([self.work, *self.small_types()])
            return self.program.plain_array("weights", of, extents).read(self.dice, places)
        table = Array(self.program.global_name("table"), (self.work,), extents)
        numbers = [self.arithmetic.constant() for _ in range(math.prod(widths.values()))]
        numbers = [cast(literal(0) if self.dice.chance(0.15) else number, self.work) for number in numbers]
        listed = ", ".join(number.text for number in numbers)
        self.program.helpers.add(f"static const {self.work.name} {table.name}[] = {{{listed}}};")
        return result(table.at(self.dice, places), self.work, max(number.bound for number in numbers))

    def small_types(self) -> list[Type]:
        return [of for of in self.program.types if of.most < 1000]

    def tap_loops(self, array: Array) -> Value:
        dice, window, code = self.dice, self.window, self.program.code
        axes = [axis for axis, reach in window.reaches.items() if (reach.before, reach.after) != (0, 0)]
        axes = dice.sample(axes, dice.randint(1, len(axes))) if axes and dice.chance(0.25) else axes
        heads, offsets, places, widths, clipped = [], {}, {}, {}, set()
        for axis in axes:
            reach, tap = window.reaches[axis], f"d{axis}"
            first, last = negated(reach.before), str(reach.after)
            widths[axis] = 1 + sum(far if isinstance(far, int) else max(RADII) for far in (reach.before, reach.after))
            offsets[axis], places[axis] = tap, plus(tap, reach.before)
            if reach.border == "zero" and dice.chance(0.2):
                clipped.add(axis)
                at, size = window.signed(axis), window.signed(SIZES[axis])
                first, last = f"maximum({first}, -{at})", f"minimum({last}, {size} - 1 - {at})"
            elif dice.chance(0.3):
                first, last = "0", plus(last, reach.before)
                offsets[axis], places[axis] = plus(tap, negated(reach.before)), tap
            up = f"for (int {tap} = {first}; {tap} <= {last}; {f'{tap} += 2' if dice.chance(0.04) else f'++{tap}'})"
            heads.append(f"for (int {tap} = {last}; {tap} >= {first}; --{tap})" if dice.chance(0.1) else up)

        member, tested = self.member_of(array), {axis: offsets[axis] for axis in axes if axis not in clipped}
        term = window.untested_tap(array, member, offsets, self.work)
        tests = window.tests(tested)
        if axes and dice.chance(0.08):
            tests.append(dice.pick(" || ", " && ").join(f"{offsets[axis]} != 0" for axis in axes).join("()"))
        if dice.chance(0.12):
            term = self.arithmetic.combine(term, window.tap(array, member, {}, self.work))
        if dice.chance(0.7):
            term = binary(self.weight(places, widths), "*", term)
        total, update = self.accumulate(term, math.prod(widths.values()))
        with ExitStack() as stack:
            for head in heads:
                code.add(*["#pragma unroll"] * dice.chance(0.05))
                stack.enter_context(code.block(head))
            if tests and heads and dice.chance(0.05):
                label = self.program.fresh("skip")
                code.add(f"if (!({' && '.join(tests)}))", f"  goto {label};")
                update += f" {label}:;"
            elif tests and dice.chance(0.4):
                code.add(f"if (!({' && '.join(tests)}))", "  continue;")
            elif tests:
                stack.enter_context(code.block(f"if ({' && '.join(tests)})"))
            code.add(update)
        return total

    def accumulate(self, term: Value, count: int) -> tuple[Value, str]:
        """Declares a variable, and gives it with the statement that takes a term into it."""
        of, bound = term.type.promoted, term.bound * count + 100
        of = of if of.floating or bound < of.most else unsigned_form(of)
        total = self.named(cast(literal(0) if self.dice.chance(0.8) else self.arithmetic.constant(), of), "")
        total = result(total.text, of, term.bound * math.sqrt(count) if of.floating else bound)
        updates = {
            f"{total} += {term.text};": 12,
            f"{total} -= {term.text};": 1,
            f"{total} = {term} + {total};": 1,
            f"{total} = {self.arithmetic.extreme(total, cast(term, of)).text};": 2,
            f"{total} = {total} / 2 + {term};": 1,
        }
        return total, self.dice.weighted(updates)

    def ingredient(self, sources: list[Array]) -> Value:
        """An operand that is not a tap."""
        program, dice, axis = self.program, self.dice, self.dice.choice(self.program.axes)
        gathers = 0 if self.is_recurrent else 0.8  # What is read may not depend on what the nest has written.
        match dice.weighted({"scalar": 4, "counter": 2, "line": 2, "gather": gathers, "coarse": 0.5, "fine": 0.5}):
            case "scalar":
                return new_factor(program, cast(self.arithmetic.constant(), self.work))
            case "counter":
                return operand(remainder(Value(f"(int){axis}", INT, INT.most), dice.pick(2, 5, 1000)), self.work)
            case "line":
                return self.own(program.plain_array("line", program.new_type(), {axis: SIZES[axis]}))
            case "gather":
                table = program.plain_array("lookup", program.new_type(), {"entry": "16"})
                entry = self.window.tap(dice.choice(sources), 0, {}, INT)
                return operand(table.read(dice, {"entry": f"{entry} & 15"}), self.work)
            case "coarse":
                coarse = program.new_array("coarse", {axis: f"({SIZES[axis]} + 1) / 2" for axis in program.axes})
                return operand(coarse.read(dice, {axis: f"{axis} / 2" for axis in program.axes}), self.work)
        fine = program.new_array("fine", {axis: f"2 * {SIZES[axis]} + 1" for axis in program.axes})
        places = [{axis: plus(f"2 * {axis}", dice.randint(0, 2)) for axis in program.axes} for _ in range(3)]
        return self.arithmetic.weighted_sum([operand(fine.read(dice, place), self.work) for place in places])

    def hashed(self) -> Value:
        """Chosen by the sign of a product that overflows."""
        axis, table = (
            self.dice.choice(self.program.axes),
            self.program.plain_array("lookup", self.work, {"entry": "16"}),
        )
        entry = table.read(self.dice, {"entry": f"HASH({axis}) >> 24 & 15"})
        return select(f"HASH({axis}) < 0", self.dice.pick(entry, literal(1, self.work)), self.arithmetic.constant())

    def compute(self, neighbours: list[Array], here: list[Array], spice: float = 0.4) -> Value:
        """From the windows of some arrays, and the cell's own element of others."""
        leaves = [self.around(array) for array in neighbours] + [self.own(array) for array in here] + self.extras
        if "names" in self.program.themes and self.dice.chance(0.9 / 3 ** self.program.names["gain"]):
            leaves.append(self.named(new_factor(self.program, cast(self.arithmetic.constant(), self.work))))
        if self.program.setting.wraps and self.dice.chance(0.1):
            leaves.append(self.named(self.hashed()))
        spice /= 3 if self.program.is_small else 1
        while self.dice.chance(spice):
            leaves.append(self.named(self.ingredient(neighbours + here)))
            spice /= 2
        if len(leaves) == 1 or self.dice.chance(0.75):
            return self.named(self.arithmetic.tree(self.dice.shuffled(leaves)))
        return self.dice.pick(self.branch, self.branch, self.switch, self.helper)(leaves)

    def branch(self, leaves: list[Value]) -> Value:
        sides = [self.arithmetic.tree(self.dice.shuffled(leaves)) for _ in range(2)]
        value, code = self.variable_for(sides), self.program.code
        with code.block(f"if ({self.arithmetic.condition(leaves[0], leaves[1])})"):
            code.add(f"{value} = {sides[0].text};")
        with code.block("else"):
            code.add(f"{value} = {sides[1].text};")
        return value

    def switch(self, leaves: list[Value]) -> Value:
        sides = [self.arithmetic.tree(self.dice.shuffled(leaves)) for _ in range(3)]
        value, code = self.variable_for(sides), self.program.code
        with code.block(f"switch ({self.dice.pick(operand(leaves[0], INT), self.program.axes[-1])} & 3)"):
            for labels, side in zip(("case 0: case 3:", "case 1:", "default:"), sides, strict=True):
                code.add(labels, f"  {value} = {side.text};", "  break;")
        return value

    def variable_for(self, sides: list[Value]) -> Value:
        of = max((side.type.promoted for side in sides), key=lambda of: of.most)
        self.program.code.add(f"{of.name} {(name := self.program.fresh('v'))};")
        return result(name, of, max(side.bound for side in sides))

    def helper(self, leaves: list[Value]) -> Value:
        """A function, or a lambda, with an early return."""
        parameters = [replace(leaf, text=f"given{i}") for i, leaf in enumerate(leaves)]
        sides = [self.arithmetic.tree(self.dice.shuffled(parameters)) for _ in range(2)]
        of = max((side.type.promoted for side in sides), key=lambda of: of.most)
        name, listed = self.program.global_name("mix"), ", ".join(f"{p.type.name} {p}" for p in parameters)
        is_lambda = self.program.is_cxx and self.dice.chance(0.5)
        code = self.program.code if is_lambda else self.program.helpers
        head = f"const auto {name} = [&]({listed}) -> {of.name}" if is_lambda else f"static {of.name} {name}({listed})"
        with code.block(head, ";" * is_lambda):
            code.add(f"if ({self.arithmetic.condition(parameters[0], parameters[1])})", f"  return {sides[0].text};")
            code.add(f"return {sides[1].text};")
        call = f"{name}({', '.join(leaf.text for leaf in leaves)})"
        return self.named(result(call, of, max(side.bound for side in sides)))

    def store(self, array: Array, value: Value, place: dict[str, str] | None = None, masks: float = 0.1) -> None:
        """To every member or to some, and perhaps only where a test holds."""
        place = place or self.window.centre()
        with ExitStack() as stack:
            if self.dice.chance(masks):
                by_place = f"({' + '.join(self.program.axes)}) % {self.dice.pick(2, 3)} == 0"
                by_place = (
                    f"HASH({self.program.axes[-1]}) < 0"
                    if self.program.setting.wraps and self.dice.chance(0.5)
                    else by_place
                )
                test = self.dice.pick(self.arithmetic.condition(value, value), by_place)
                stack.enter_context(self.program.code.block(f"if ({test})"))
            for member, of in enumerate(array.members):
                if member == 0 or self.dice.chance(0.85):
                    variation = self.arithmetic.unary(value) if member else value
                    self.program.assign(array, place, member, fitted(variation, of))

    def carried(self, of: Type) -> Value:
        """Declares a variable that the cells of a line pass on."""
        self.program.code.add(f"{of.name} {(name := self.program.fresh('last'))} = {self.dice.pick(0, 1)};")
        return stored(name, of)
