"""Every operator at about 16M elements, with the sanitizer on, on 2 threads"""

from functools import lru_cache

import numpy as np
import pytest
from cases import CASES, CHIPS, DTYPES, call_of
from peers import THREADS, pytorch, seconds

import ascend_sim as sim

_ROUNDS = 2
_SLOW_SECONDS = 0.4
"""A call that takes longer is timed only once with an output."""


@lru_cache(maxsize=1)
def prepared(case, dtype):
    op, arguments = call_of(case, dtype)
    return op, arguments, pytorch(op.name, arguments)


@pytest.mark.parametrize("soc", CHIPS)
@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("case", CASES)
def test_operator(beside, case, dtype, soc):
    if (case, soc) == ("pad_v3_grad", "A2"):
        pytest.skip("on A2 it is reflection_pad2d_backward's kernel")
    op, arguments, peer = prepared(case, dtype)

    def into_outputs(best):
        if peer.with_output is None:
            return {}
        rounds = 1 if best > _SLOW_SECONDS else _ROUNDS
        ours = min(seconds(lambda: op(**arguments, out=out)) for _ in range(rounds))
        return {"with out=": ours / min(seconds(peer.with_output) for _ in range(_ROUNDS))}

    with sim.Device(soc, threads=THREADS):
        out = op(**arguments)
        beside(lambda: op(**arguments), _ROUNDS, into_outputs, warms_up=False, torch=peer.ordinary)


@pytest.mark.parametrize("case", CASES)
def test_the_peer_does_the_same_job(case):
    shape = CASES[case][1]
    op, arguments = call_of(case, shape=(2, *(min(extent, 40) for extent in shape[1:])))
    theirs = [call() for call in pytorch(op.name, arguments).ordinary]
    with sim.Device("950"):
        ours = op(**arguments)
    for results in theirs:
        actual, expected = (
            each[0] if isinstance(each, tuple) else each for each in (ours, results)
        )
        np.testing.assert_allclose(actual.ravel(), expected.ravel(), rtol=1e-4, atol=1e-5)
