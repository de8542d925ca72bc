"""Seeded scalar programs, and a comparison of each one's compiled run with `debug=True`.

`python tests/programs.py 2000` compares that many, and prints those that differ.
"""

import random
import runpy
import sys
import tempfile
import traceback
import warnings
from collections import Counter
from pathlib import Path

import numpy as np

import ascend_sim as sim

INPUTS = ((5, 0.1), (0, -2.5), (-3, 16777216.0), (70, 1e-3))
INTEGERS, FLOATS, RECORDS = ("a", "b", "c"), ("u", "v"), ("p", "q")
PRELUDE = """\
import math

from ascend_sim import asc

LIMIT, TABLE = 7, (3, -1, 4)


@asc.jit
def mix(first, second=2, *, third=3, fourth=4):
    return first + 10 * second + 100 * third - fourth


@asc.jit
def pick(left, right, is_left):
    return left if is_left else right


@asc.jit
def store(memory, values):
    tensor = asc.GlobalTensor()
    tensor.set_global_buffer(memory)
    for index, value in enumerate(values):
        tensor.set_value(index, value)


@asc.jit
def kernel(whole, real, n, x):
    a, b, u, v = n, 3, x, 0.3
    p, q = asc.DataCopyParams(), asc.DataCopyParams()
    if n:
        c = 4
"""
EPILOGUE = """\
    store(whole, (a, b, p.block_len, q.block_len))
    store(real, (u, v))
"""


class Writer:
    """Writes one program. `c` starts unassigned for one input."""

    def __init__(self, seed):
        self.rng = random.Random(seed)

    def one_of(self, *makers):
        chosen = self.rng.choice(makers)
        return chosen() if callable(chosen) else chosen

    def integer(self, depth=2):
        if depth == 0:
            return self.one_of(*"nnaaaabbb", "LIMIT", "1", "2", "5", "14", "(-7)", "65537")

        def inner():
            return self.integer(self.rng.randrange(depth))

        def binary():
            symbol = self.one_of(*"++--**%&|^", "//", "<<", ">>")
            return f"({inner()} {symbol} {inner()})"

        def keywords():
            names = self.rng.sample(["second", "third", "fourth"], self.rng.randrange(4))
            return f"mix({', '.join([inner(), *(f'{name}={inner()}' for name in names)])})"

        return self.one_of(
            *[binary] * 8,
            keywords,
            lambda: f"mix({inner()}, {inner()}, fourth={inner()})",
            lambda: f"({self.one_of(*'-~+')}{inner()})",
            lambda: f"({inner()} ** {self.one_of('2', '3', 'b', 'abs(n)')})",
            lambda: f"{self.one_of('min', 'max')}({inner()}, {inner()})",
            lambda: f"abs({inner()})",
            lambda: f"divmod({inner()}, {inner()})[{self.one_of(*'01')}]",
            lambda: f"({inner()} if {self.condition(depth - 1)} else {inner()})",
            lambda: f"({inner()} {self.one_of('and', 'or')} {inner()})",
            lambda: f"({self.one_of(*INTEGERS)} := {inner()})",
            lambda: f"{self.one_of('int', 'round', 'math.floor')}({self.real(depth - 1)})",
            lambda: f"({self.condition(depth - 1)} + {inner()})",
            lambda: f"TABLE[{self.one_of('-1', 'n % 3', 'n % 3 - 3', 'b')}]",
            lambda: f"{self.one_of(*RECORDS)}.block_len",
        )

    def real(self, depth=2):
        if depth == 0:
            return self.one_of(*"xuuv", "0.1", "3.0", "(-1.5)")

        def inner():
            return self.real(self.rng.randrange(depth))

        def binary():
            operands = [inner(), self.one_of(inner, lambda: self.integer(depth - 1))]
            self.rng.shuffle(operands)
            return "({1} {0} {2})".format(self.one_of(*"++--**//%", "//"), *operands)

        return self.one_of(
            *[binary] * 6,
            lambda: f"({self.integer(depth - 1)} / {self.integer(0)})",
            lambda: f"({self.one_of('2', '2.0', inner)} ** -{self.one_of('n', '2')})",
            lambda: f"(-{inner()})",
            lambda: f"{self.one_of('abs', 'math.sqrt', 'math.exp', 'math.log')}({inner()})",
            lambda: f"{self.one_of('min', 'max')}({inner()}, {inner()})",
            lambda: f"float({self.integer(depth - 1)})",
            lambda: f"({inner()} if {self.condition(depth - 1)} else {inner()})",
        )

    def condition(self, depth=1):
        def compared(*operands):
            symbols = [self.one_of("<", "<=", "==", "!=", ">", ">=") for _ in operands[1:]]
            steps = (
                f" {symbol} {each}" for symbol, each in zip(symbols, operands[1:], strict=True)
            )
            return f"({operands[0]}{''.join(steps)})"

        def joined():
            return f"({self.condition(0)} {self.one_of('and', 'or', '&')} {self.condition(0)})"

        return self.one_of(
            *[lambda: compared(self.integer(depth), self.integer(0))] * 3,
            lambda: compared(self.real(depth), self.one_of(self.real(0), self.integer(0))),
            lambda: compared(*(self.integer(0) for _ in range(3))),
            lambda: f"({self.integer(depth)} {self.one_of('in', 'not in')} TABLE)",
            lambda: f"(not {self.integer(depth)})",
            *[joined] * depth,
        )

    def simple(self):
        name, other = self.rng.sample(INTEGERS[:2], 2)
        record, twin = self.rng.sample(RECORDS, 2)
        return self.one_of(
            *[lambda: f"{self.one_of(*INTEGERS)} = {self.integer()}"] * 4,
            *[lambda: f"{self.one_of(*FLOATS)} = {self.real()}"] * 4,
            *[lambda: f"{name} {self.one_of(*'+-*|', '//', '>>')}= {self.integer(1)}"] * 2,
            *[lambda: f"{self.one_of(*FLOATS)} {self.one_of(*'+-*/')}= {self.real(1)}"] * 2,
            lambda: f"{name}, {other} = {other}, {self.integer(1)}",
            lambda: f"{name} = {other} = {self.integer(1)}",
            lambda: f"{name} += c",
            *[lambda: f"{record}.block_len {self.one_of('=', '+=')} {self.integer(1)} % 9"] * 2,
            lambda: self.one_of(
                f"{record} = {twin}",
                f"{record}, {twin} = {twin}, {record}",
                f"{record} = asc.DataCopyParams(block_len=n % 5)",
                f"{record} = pick(p, q, {self.condition(0)})",
                "for r in (p, q): r.block_len = 5",
            ),
        )

    def statement(self, depth, in_loop):
        def nested(head, is_loop, *first):
            body = self.block(depth - 1, in_loop or is_loop, self.rng.randint(1, 2))
            lines = [head, *(f"    {line}" for line in (*first, *body))]
            if self.rng.random() < 0.25:
                lines += ["else:", *(f"    {line}" for line in self.block(0, in_loop, 1))]
            return lines

        def walked():
            bounds = self.one_of("3", "n % 4", "n, n + 2", "4, 0, -2", "0, 4, b")
            return self.one_of(f"range({bounds})", f"range({bounds})", "TABLE", "(b, n)")

        turns = f"turns_{depth}"
        compound = (
            lambda: nested(f"if {self.condition()}:", False),
            lambda: nested(f"for {self.one_of(*INTEGERS, '_')} in {walked()}:", True),
            lambda: [
                f"{turns} = 0",
                *nested(f"while {turns} < 3 and {self.condition(0)}:", True, f"{turns} += 1"),
            ],
        )
        jump = [f"if {self.condition(0)}: {self.one_of('break', 'continue')}"]
        return self.one_of(
            *[lambda: [self.simple()]] * 5, *compound * bool(depth), *[jump] * in_loop
        )

    def block(self, depth, in_loop, count):
        return [line for _ in range(count) for line in self.statement(depth, in_loop)]

    def program(self):
        return PRELUDE + "".join(f"    {line}\n" for line in self.block(2, False, 4)) + EPILOGUE


def outcome(kernel, arguments, *, debug):
    """Return what a run stored, or else the line at which it stopped."""
    whole, real = np.zeros(4, np.int64), np.zeros(2)
    try:
        with sim.Device(debug=debug, threads=1):
            kernel[1](whole, real, *arguments)
    except sim.KernelError as error:
        return next(each.sites[0].line for each in error.findings if each.severity == "error")
    except (ArithmeticError, LookupError, NameError, TypeError, ValueError) as error:
        if not debug:
            raise
        frames = traceback.extract_tb(error.__traceback__)
        return next(frame.lineno for frame in frames if frame.name == "kernel")
    return repr([*whole.tolist(), *(real + 0).tolist()])


def verdicts(seed, folder):
    """Run a program on each input, and yield how its two runs compare."""
    file = Path(folder) / f"program_{seed}.py"
    file.write_text(Writer(seed).program())
    with warnings.catch_warnings(action="ignore"):
        kernel = runpy.run_path(str(file))["kernel"]
    for arguments in INPUTS:
        compiled = outcome(kernel, arguments, debug=False)
        if isinstance(compiled, int):
            # Python is not run, since it would work out a number of any size.
            yield "refused"
        elif compiled == (interpreted := outcome(kernel, arguments, debug=True)):
            yield "agrees"
        else:
            yield f"program {seed} on {arguments} gives {compiled}, and in Python {interpreted}"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        totals = Counter()
        for number in range(*map(int, sys.argv[1:])):
            found = list(verdicts(number, scratch))
            totals.update(each if each in ("agrees", "refused") else "differs" for each in found)
            totals["programs refused on every input"] += set(found) == {"refused"}
            for each in set(found) - {"agrees", "refused"}:
                print(each, flush=True)
        print(dict(totals))
