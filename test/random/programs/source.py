"""Prints a program: its annotated function, and the functions that call it and report the results."""

from dataclasses import dataclass, replace

from .arrays import Array, Form
from .calls import Call, overlapping_pair, plan_calls, with_inputs
from .code import Code
from .function import Function
from .inputs import spelt
from .program import Program


@dataclass(frozen=True)
class Source:
    seed: int
    family: str
    themes: list[str]
    text: str
    excused: frozenset[int]  # the calls that have a reason to fall back
    may_be_refused: bool
    fallbacks: int  # how many of its regions' runs may go to the host

    @property
    def title(self) -> str:
        return ", ".join([self.family, *self.themes])


class Printer:
    def __init__(self, program: Program) -> None:
        self.program, self.dice, self.code = program, program.dice, Code()
        self.has_data_scope = self.dice.chance(0.12) and not program.has_host_statements and not program.gaps
        self.calls = plan_calls(program, self.has_data_scope)
        self.pair = None if self.has_data_scope else overlapping_pair(program)
        self.pitches = {array.pitch: list(array.extents.values())[-1] for array in program.arrays if array.pitch}
        self.constants: dict[str, str] = {}
        if program.has_constant_sizes:
            first = self.calls[0] if self.dice.chance(0.6) else self.calls[1]
            first = replace(first, sizes=first.sizes | {"duration": 5} if "duration" in first.sizes else first.sizes)
            kept = self.calls[:2] + [call for call in self.calls if call.is_extreme]
            self.calls = [replace(call, sizes=first.sizes, padding=first.padding) for call in kept]
            self.constants = {name: str(size) for name, size in first.sizes.items()}
            self.constants |= {pitch: f"{width} + {first.padding}" for pitch, width in self.pitches.items()}
        self.calls = [with_inputs(program, call) for call in self.calls]

    def parameters(self) -> dict[str, str]:
        program = self.program
        declared = {name: f"{program.index} {name}" for name in [*program.sizes, *self.pitches]}
        declared = {name: text for name, text in declared.items() if name not in self.constants}
        declared |= {a.byte_pitch: f"{program.index} {a.byte_pitch}" for a in self.arrays_in(Form.BYTES)}
        declared |= {name: f"{given.type} {name}" for name, given in program.inputs.items()}
        declared |= {name: f"{value.type.name} {name}" for name, value in program.scalars.items()}
        for array in program.arrays:
            is_constant = array.name not in program.written and array.form is not Form.ROWS
            declared[array.name] = array.declaration(array.name, "const " * is_constant)
        return declared

    def arrays_in(self, form: Form) -> list[Array]:
        return [array for array in self.program.arrays if array.form is form]

    def allocate(self, array: Array) -> None:
        gap, channels = self.program.gaps.get(array.name), f" * {array.channels}" * (array.channels > 1)
        count = f"({gap.start}){channels}" if gap and gap.is_cut_off else array.count
        self.code.add(f"const size_t {array.name}_count = {count};")
        described = f'"{array.name}", "{array.tags}", {array.name}_count'
        block = f"new_array({described}{' + 40' * bool(self.pair and array is self.pair[0])})"
        if gap and not gap.is_cut_off:
            block = f"new_array_with_gap({described}, ({gap.start}){channels}, ({gap.end}){channels}, {gap.traits})"
        block = f"({array.element} *){block}"
        if self.pair and array is self.pair[1]:
            block = f"overlap < 0 ? {block} : {self.pair[0].name} + overlap"
        self.code.add(f"{array.element} *{array.name} = {block};")
        if array.name in self.program.scratch:
            self.code.add(f"leave_unreported({array.name});")

    def lend(self, array: Array) -> None:
        """Gives the neighbour what the region neither reads nor writes: a gap, a spare member, or padding."""
        name, gap = array.name, self.program.gaps.get(array.name)
        size = f"sizeof *{name}" + f" * {array.channels}" * (array.channels > 1)
        if gap and gap.traits == "0":
            self.code.add(f"lend({name}, {gap.start} * {size}, {size}, {gap.end} - {gap.start});")
        elif array.spare and not gap:
            self.code.add(f"lend({name}, offsetof({array.struct}, spare), {size}, {name}_count);")
        elif array.pitch:
            gaps = f"{name}_count > 0 && padding > 0 ? (long)({array.rows}) - 1 : 0"
            self.code.add(f"lend({name}, {array.width} * {size}, {array.pitch} * {size}, {gaps});")

    def print_neighbour(self) -> None:
        program = self.program
        with self.code.block("if (overlap < 0)"):
            for array in program.arrays:
                if array.name in program.written - program.scratch and not array.is_copy:
                    self.lend(array)
            self.code.add("start_neighbour();")

    def arguments(self) -> list[str]:
        passed = {name: name for name in self.parameters()}
        passed |= {name: value.text for name, value in self.program.scalars.items()}
        for array in self.program.arrays:
            name = array.name
            if array.form is Form.BYTES:
                passed[array.byte_pitch] = f"{array.pitch} * sizeof *{name}"
            passed[name] = {
                Form.ROWS: f"({array.declaration('')}){name}",
                Form.IMAGE: f"image_of_{array.element}({name}, {array.pitch})",
                Form.SPAN: f"{{{name}, {name}_count}}",
                Form.VECTOR: f"{name}, {name}_count",
                Form.LOCAL: f"{name}, {name}_count",
            }.get(array.form, name)
        return list(passed.values())

    def print_data_scope(self, call: str) -> None:
        """Calls twice, and between the calls, the host changes an array."""
        resident = [a.name for a in self.program.arrays if not a.is_copy and self.dice.chance(0.8)]
        uses = {name: "inout" if name in self.program.written else self.dice.pick("in", "inout") for name in resident}
        if not resident:
            self.code.add(call)
            return
        self.code.add(f"#pragma systole data({', '.join(f'{uses[a]}: {a}[0:{a}_count]' for a in resident)})")
        with self.code.block():
            self.code.add(call)
            if self.program.may_run_twice:
                changed = self.dice.choice(resident)
                section = f"{changed}[:{changed}_count]"
                self.code.add(f"#pragma systole update host({section})", f"reverse_on_host({changed});")
                self.code.add(f"#pragma systole update device({section})", call)

    def print_caller(self) -> None:
        program, code = self.program, self.code
        sizes = [f"{program.index} {name}" for name in program.sizes if name not in self.constants]
        sizes += [f"{given.type} {name}" for name, given in program.inputs.items()]
        with code.block(f"static void call_{program.seed}({', '.join([*sizes, 'int padding', 'int overlap'])})"):
            for pitch, width in self.pitches.items():
                if pitch not in self.constants:
                    code.add(f"const {program.index} {pitch} = {width} + padding;")
            for array in program.arrays:
                self.allocate(array)
            call = f"region_{program.seed}({', '.join(self.arguments())});"
            if self.has_data_scope:
                self.print_data_scope(call)
            else:
                if program.has_neighbour and not program.has_host_statements:
                    self.print_neighbour()
                code.add(call)
            code.add("report_arrays();")

    def print_call(self, call: Call) -> None:
        numbers = [size for name, size in call.sizes.items() if name not in self.constants]
        numbers += [*map(spelt, call.inputs.values()), call.padding, -1 if call.overlap is None else call.overlap]
        setting = f"begin_call({self.program.seed}, {call.memory}, {call.values}, {call.skew})"
        self.code.add(f"{setting}, call_{self.program.seed}({', '.join(map(str, numbers))});")

    def source(self, family: str) -> Source:
        program, code = self.program, self.code
        code.add(f"// Seed {program.seed}: {family}")
        code.add(*(f"#define {name} (({program.index})({value}))" for name, value in self.constants.items()))
        Function(program, self.parameters()).print(code)
        self.print_caller()
        with code.block(f"static void try_{program.seed}(void)"):
            for call in self.calls:
                self.print_call(call)
        code.add(*(f"#undef {name}" for name in self.constants))
        excused = {number: call for number, call in enumerate(self.calls) if call.may_fall_back}
        # Where host statements split the region, each part of each step is a run of its own.
        steps = sum(call.sizes.get("duration", 1) for call in excused.values())
        runs = 6 * steps if program.has_host_statements or program.each_step.lines else len(excused)
        runs *= (1 + self.has_data_scope) * (1 + bool(program.next_pass.lines))
        text, themes = "\n".join(code.lines) + "\n", sorted(program.themes)
        return Source(program.seed, family, themes, text, frozenset(excused), program.may_be_refused, runs)
