"""The sanitizer's verdicts against a slow, plain statement of when two accesses are ordered."""

import itertools
import random

import numpy as np
import pytest
from on_core import findings_of

from ascend_sim import asc
from ascend_sim.asc import HardEvent, PipeID, TPosition

TILE = 64


def pipeline(tiles, buffers):
    """A correct kernel, as (pipe, reads, writes), ("set" | "wait", event, id) and barriers."""
    program = []
    for tile in range(tiles):
        slot = tile % buffers
        x, y = ("ub", slot), ("ub", buffers + slot)
        is_reused, is_needed_again = tile >= buffers, tile + buffers < tiles
        program += [("wait", "V_MTE2", slot)] * is_reused
        program += [("MTE2", ("gm", tile), x), ("set", "MTE2_V", slot), ("wait", "MTE2_V", slot)]
        program += [("wait", "MTE3_V", slot)] * is_reused
        program += [("V", x, y), ("barrier", "V"), ("V", y, y)]
        program += [("set", "V_MTE2", slot)] * is_needed_again
        program += [("set", "V_S", slot), ("wait", "V_S", slot), ("S", y, None)]
        program += [("set", "S_V", slot), ("wait", "S_V", slot)]
        program += [("set", "V_MTE3", slot), ("wait", "V_MTE3", slot), ("MTE3", y, ("gm", tile))]
        program += [("set", "MTE3_V", slot)] * is_needed_again
    return program


def random_program(rng, length):
    program = []
    for _ in range(length):
        ub, other, gm = ("ub", rng.randrange(6)), ("ub", rng.randrange(6)), ("gm", rng.randrange(6))
        steps = [
            ("MTE2", gm, ub),
            ("MTE3", ub, gm),
            ("V", other, ub),
            ("S", ub, None),
            ("S", None, ub),
        ]
        program.append(rng.choice(steps))
        for _ in range(rng.randrange(12)):
            event = "_".join(rng.sample(["S", "V", "MTE2", "MTE3"], 2))
            program += [("set", event, 0), ("wait", event, 0)]
        program += [("barrier", rng.choice(["V", "MTE2", "MTE3", "ALL"]))] * rng.randrange(2)
    return program


def mutants(program):
    """Yield the program without each barrier, and without each pair of set and wait."""
    for index, step in enumerate(program):
        dropped = {index} if step[0] == "barrier" else set()
        if step[0] == "set":
            dropped = {index, program.index(("wait", *step[1:]), index)}
        if dropped:
            yield [kept for position, kept in enumerate(program) if position not in dropped]


def has_hazard(program):
    """Keep, for each pipe, the set of accesses known to be complete before its next one starts."""
    complete = {pipe: set() for pipe in ("S", "V", "MTE2", "MTE3")}
    issued = {pipe: set() for pipe in complete}
    flags, before = {}, {}
    for index, (kind, *details) in enumerate(program):
        if kind == "set":
            source = details[0].split("_")[0]
            flags[*details] = complete[source] | issued[source]
        elif kind == "wait":
            target = details[0].split("_")[1]
            for pipe in complete if target == "S" else [target]:
                complete[pipe] |= flags[*details]
        elif kind == "barrier":
            pipes = list(complete) if details == ["ALL"] else details
            for pipe, other in itertools.product(pipes, pipes):
                complete[pipe] |= issued[other]
        else:
            before[index] = complete[kind] | (issued["S"] if kind == "S" else set())
            issued[kind].add(index)
    for earlier, later in itertools.combinations(before, 2):
        (_, first_read, first_write), (_, read, write) = program[earlier], program[later]
        shared = ({first_write} & {read, write} | {first_read} & {write}) - {None}
        if shared and earlier not in before[later]:
            return True
    return False


def finds_hazard(program):
    @asc.jit(auto_sync=False)
    def kernel(memory):
        in_gm = asc.GlobalTensor().set_global_buffer(memory)
        in_ub = asc.LocalTensor(asc.float32, TPosition.VECCALC, 0, 8 * TILE)

        def place(where):
            return (in_ub if where[0] == "ub" else in_gm)[TILE * where[1] :]

        for kind, first, *rest in program:
            if kind in ("set", "wait"):
                (asc.set_flag if kind == "set" else asc.wait_flag)(HardEvent[first], *rest)
            elif kind == "barrier":
                asc.pipe_barrier(PipeID[f"PIPE_{first}"])
            elif kind == "S":
                place(first).get_value(0) if first else place(*rest).set_value(0, 1.0)
            else:
                (asc.abs if kind == "V" else asc.data_copy)(place(*rest), place(first), TILE)

    findings = findings_of(kernel, np.zeros(TILE * 200, "f4"), debug=True)
    return any(finding.kind == "pipe-hazard" for finding in findings)


@pytest.mark.parametrize("buffers", [1, 2])
def test_dropping_any_one_synchronisation_gives_the_same_verdict(buffers):
    program = pipeline(4, buffers)
    assert not has_hazard(program)
    assert not finds_hazard(program)
    verdicts = [(finds_hazard(mutant), has_hazard(mutant)) for mutant in mutants(program)]
    assert set(verdicts) == {(True, True), (False, False)}


def test_the_verdict_survives_the_merging_of_long_logs():
    program = pipeline(140, 2)
    sample = random.Random(0).sample(list(mutants(program))[-120:], 5)
    assert [finds_hazard(mutant) for mutant in (program, *sample)] == [
        has_hazard(mutant) for mutant in (program, *sample)
    ]


def test_random_programs_give_the_same_verdict():
    rng = random.Random(0)
    programs = [random_program(rng, rng.randrange(2, 10)) for _ in range(150)]
    verdicts = {(finds_hazard(program), has_hazard(program)) for program in programs}
    assert verdicts == {(True, True), (False, False)}
