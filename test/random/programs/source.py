"""Prints a program: its helpers, its annotated function, and the functions that call it and report the results."""

import re
from dataclasses import dataclass, replace

from .arrays import Array, Form
from .calls import Call, overlapping_pair, plan_calls
from .code import Code, grouped
from .program import Program


@dataclass(frozen=True)
class Source:
    seed: int
    family: str
    text: str
    fallbacks: int  # how many of its regions' runs may go to the host


class Printer:
    def __init__(self, program: Program) -> None:
        self.program, self.dice, self.code = program, program.dice, Code()
        self.has_data_scope = self.dice.chance(0.12) and not program.has_host_statements
        self.calls = plan_calls(program, self.has_data_scope)
        self.pair = None if self.has_data_scope else overlapping_pair(program)
        self.pitches = {array.pitch: list(array.extents.values())[-1] for array in program.arrays if array.pitch}
        self.constants: dict[str, str] = {}
        if program.has_constant_sizes:
            first = self.calls[0] if self.dice.chance(0.6) else self.calls[1]
            first = replace(first, sizes=first.sizes | {"duration": 5} if "duration" in first.sizes else first.sizes)
            self.calls = [replace(call, sizes=first.sizes, padding=first.padding) for call in self.calls[:2]]
            self.constants = {name: str(size) for name, size in first.sizes.items()}
            self.constants |= {pitch: f"{width} + {first.padding}" for pitch, width in self.pitches.items()}

    def parameters(self, is_outermost: bool = False) -> dict[str, str]:
        program = self.program
        declared = {name: f"{program.index} {name}" for name in [*program.sizes, *self.pitches]}
        declared = {name: text for name, text in declared.items() if name not in self.constants}
        declared |= {a.byte_pitch: f"{program.index} {a.byte_pitch}" for a in self.arrays_in(Form.BYTES)}
        declared |= {name: f"{value.type.name} {name}" for name, value in program.scalars.items()}
        for array in program.arrays:
            is_constant = array.name not in program.written and array.form is not Form.ROWS
            declared[array.name] = array.declaration(array.name, "const " * is_constant)
            if array.form is Form.VECTOR and is_outermost:
                declared[array.name] = f"{array.element} *{array.name}_given, size_t {array.name}_count"
        return declared

    def arrays_in(self, form: Form) -> list[Array]:
        return [array for array in self.program.arrays if array.form is form]

    def with_arguments(self, line: str) -> str:
        def arguments(match: re.Match[str]) -> str:
            replacements = dict(pair.split("=") for pair in match[1].split())
            return ", ".join(replacements.get(name, name) for name in self.parameters())

        return re.sub(r"@(.*)@", arguments, line)

    def layout_clauses(self) -> list[str]:
        def suits(array: Array) -> bool:
            has_members, has_rows = len(array.members) > 1, len(array.extents) > 1
            fits = {"soa": has_members, "blocks": has_members and has_rows, "padded": has_rows and not has_members}
            return fits.get(layout, has_rows)

        layout = self.program.layout
        return [f"layout({layout})"] if layout and any(map(suits, self.program.arrays)) else []

    def print_annotated(self) -> None:
        program, code, vectors = self.program, self.code, self.arrays_in(Form.VECTOR)
        code.add(*program.helpers.lines)
        for name, sweep in program.sweeps.items():
            with code.block(f"static void {name}({', '.join(self.parameters().values())})"):
                code.add(*sweep.lines)
        named = sorted(program.scratch - {vector.name for vector in vectors})
        clauses = program.clauses + [f"scratch({', '.join(named)})"] * bool(named) + self.layout_clauses()
        body = [self.with_arguments(line) for line in program.code.lines]
        with code.block(f"void region_{program.seed}({', '.join(self.parameters(True).values())})"):
            for v in vectors:
                code.add(f"std::vector<{v.element}> {v.name}({v.name}_given, {v.name}_given + {v.name}_count);")
            code.add(*program.before.lines)
            if not clauses and self.dice.chance(0.05):
                code.add("#pragma scop", *body, "#pragma endscop")
            elif program.code.is_one_loop():
                code.add(" ".join(["#pragma systole", *clauses]), *body)
            else:
                code.add(" ".join(["#pragma systole", *clauses]))
                with code.block():
                    code.add(*body)
            code.add(*program.after.lines)
            for name in (vector.name for vector in vectors if vector.name not in program.scratch):
                code.add(f"std::copy({name}.begin(), {name}.end(), {name}_given);")

    def allocate(self, array: Array) -> None:
        *outer, width = [grouped(extent) for extent in array.extents.values()] or ["1"]
        count = f"elements({' * '.join(outer) or 1}, {array.pitch or width}, {width})"
        self.code.add(f"const size_t {array.name}_count = {count}{f' * {array.channels}' * (array.channels > 1)};")
        tags = "".join(of.tag for of in array.members) if array.struct else array.type.tag
        count = f"{array.name}_count{' + 40' * bool(self.pair and array is self.pair[0])}"
        block = f'({array.element} *)new_array("{array.name}", "{tags}", {count})'
        if self.pair and array is self.pair[1]:
            block = f"overlap < 0 ? {block} : {self.pair[0].name} + overlap"
        self.code.add(f"{array.element} *{array.name} = {block};")
        if array.name in self.program.scratch:
            self.code.add(f"leave_unreported({array.name});")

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
            }.get(array.form, name)
        return list(passed.values())

    def print_data_scope(self, call: str) -> None:
        """Calls twice, and between the calls, the host changes an array."""
        resident = [a.name for a in self.program.arrays if a.form is not Form.VECTOR and self.dice.chance(0.8)]
        uses = {name: "inout" if name in self.program.written else self.dice.pick("in", "inout") for name in resident}
        if not resident:
            self.code.add(call)
            return
        self.code.add(f"#pragma systole data({', '.join(f'{uses[a]}: {a}[0:{a}_count]' for a in resident)})")
        with self.code.block():
            self.code.add(call)
            if not self.program.scratch and not self.program.has_whole_numbers:
                changed = self.dice.choice(resident)
                section = f"{changed}[:{changed}_count]"
                self.code.add(f"#pragma systole update host({section})", f"reverse_on_host({changed});")
                self.code.add(f"#pragma systole update device({section})", call)

    def print_caller(self) -> None:
        program, code = self.program, self.code
        sizes = [f"{program.index} {name}" for name in program.sizes if name not in self.constants]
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
                code.add(call)
            code.add("report_arrays();")

    def print_call(self, call: Call) -> None:
        numbers = [size for name, size in call.sizes.items() if name not in self.constants]
        numbers += [call.padding, -1 if call.overlap is None else call.overlap]
        setting = f"begin_call({self.program.seed}, {call.memory}, {call.values}, {call.skew})"
        self.code.add(f"{setting}, call_{self.program.seed}({', '.join(map(str, numbers))});")

    def source(self, family: str) -> Source:
        program, code = self.program, self.code
        code.add(f"// Seed {program.seed}: {family}")
        code.add(*(f"#define {name} (({program.index})({value}))" for name, value in self.constants.items()))
        self.print_annotated()
        self.print_caller()
        with code.block(f"static void try_{program.seed}(void)"):
            for call in self.calls:
                self.print_call(call)
        code.add(*(f"#undef {name}" for name in self.constants))
        # Where the time loop stays on the host, each step is a run of its own.
        runs = (
            call.sizes["duration"] if program.has_host_statements else 1 for call in self.calls if call.may_fall_back
        )
        return Source(program.seed, family, "\n".join(code.lines) + "\n", sum(runs))
