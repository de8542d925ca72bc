import subprocess
import sys

import numpy as np
import pytest
from hypothesis import find

import ascend_sim as sim
from ascend_sim import testing

pytest_plugins = ["pytester"]


def spoiled(count, error):
    values = np.ones(1000, "f4")
    values[:count] += error
    return values


@pytest.mark.parametrize(
    ("actual", "options", "passes"),
    [
        (spoiled(1000, 2**-11), {}, True),
        (spoiled(10, 0.009), {}, True),
        (spoiled(11, 0.009), {}, False),
        (spoiled(1, 0.011), {}, False),
        (spoiled(1, np.nan), {}, False),
        (spoiled(1, np.inf), {"miss_share": 0.5}, False),
        (spoiled(1000, 2**-14), {"standard": "relative"}, True),
        (spoiled(1000, 2**-12), {"standard": "relative"}, False),
        (spoiled(1, 2**-9), {"standard": "relative"}, False),
        (spoiled(1, 2e-4), {"standard": "close"}, False),
        (spoiled(1000, 0.09), {"rtol": 0.1}, True),
        (spoiled(1000, 0.003).astype("f2"), {}, True),
        (spoiled(1, 1).astype("i4"), {}, False),
        (np.ones((1000, 1), "f4"), {}, False),
    ],
)
def test_the_vendors_standards(actual, options, passes):
    if passes:
        testing.assert_close(actual, np.ones(1000), **options)
    else:
        with pytest.raises(AssertionError, match=r"worst is at \[0\]|the shape is"):
            testing.assert_close(actual, np.ones(1000), **options)


def test_nan_and_infinities_in_the_same_places_pass_and_a_wrong_sign_does_not():
    specials = np.array([np.nan, np.inf, -np.inf], "f4")
    testing.assert_close(specials, specials.astype("f8"))
    with pytest.raises(AssertionError):
        testing.assert_close(specials, -specials)


def test_assert_clean_fails_on_a_warning():
    device = sim.Device()
    warning = sim.Finding(kind="unwritten-output", severity="warning", message="a gap")
    device.launches.append(sim.Launch(name="k", soc=device.soc, block_dim=1, findings=(warning,)))
    with pytest.raises(AssertionError, match="a gap"):
        testing.assert_clean(device)


def test_edge_sizes_surround_each_boundary_and_shrink_to_the_smallest_failure():
    sizes = testing.edge_sizes("float16", tile_elems=1000, cores=8)
    assert {1, 7, 15, 16, 17, 129, 999, 1001, 2001, 8001, 255 * 128 + 1} <= set(sizes)
    assert (
        find(testing.sizes("float16", tile_elems=1000, cores=8), lambda size: size > 1000) == 1001
    )


def test_the_plugin_runs_a_suite_on_several_chips(pytester):
    pytester.makepyfile(
        """
        def test_a2_only(ascend_device):
            assert ascend_device.soc.family == "A2"

        def test_plain():
            assert True
        """
    )
    plugin = ["-p", "no:ascend_sim", "-p", "ascend_sim._tools.pytest_plugin"]
    pytester.runpytest_subprocess(*plugin).assert_outcomes(passed=2)
    chips = ["--ascend-soc", "A2,950", "--ascend-soc", "Ascend910B4"]
    pytester.runpytest_subprocess(*plugin, *chips).assert_outcomes(passed=3, failed=1)


def test_estimated_time_is_a_gate(pytester, monkeypatch):
    pytester.makepyfile(
        """
        import os
        from types import SimpleNamespace

        def test_steady(ascend_time):
            ascend_time(SimpleNamespace(time_us=5.0))

        def test_changing(ascend_time):
            ascend_time(SimpleNamespace(time_us=1.0))
            ascend_time(SimpleNamespace(time_us=float(os.environ["TIME_US"])))
        """
    )

    def run(time_us, *options):
        monkeypatch.setenv("TIME_US", time_us)
        plugin = ["-p", "no:ascend_sim", "-p", "ascend_sim._tools.pytest_plugin"]
        return pytester.runpytest_inprocess(*plugin, *options)

    run("100", "--ascend-save=times.json").assert_outcomes(passed=2)
    run("1", "--ascend-save=times.json", "-k", "steady").assert_outcomes(passed=1)
    run("101.9", "--ascend-compare=times.json").assert_outcomes(passed=2)
    slower = run("102.1", "--ascend-compare=times.json")
    slower.assert_outcomes(passed=1, failed=1)
    assert "2.1% slower than the saved 100.00 us" in slower.stdout.str()
    assert run("1", "--ascend-compare=absent.json").ret == pytest.ExitCode.USAGE_ERROR


def test_loading_the_plugin_does_not_even_import_numpy():
    code = "import sys, ascend_sim._tools.pytest_plugin; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
