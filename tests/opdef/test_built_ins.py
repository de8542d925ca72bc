import ast
import importlib
import re
from pathlib import Path

import numpy as np

import ascend_sim as sim

FOLDERS = {
    part: Path(importlib.import_module(f"ascend_sim.{part}").__file__).parent
    for part in ("kernels", "tiling", "ops")
}


def test_the_built_ins_import_no_private_module_or_name():
    imported = [
        (file.name, f"{getattr(node, 'module', '')}.{alias.name}")
        for folder in FOLDERS.values()
        for file in folder.rglob("*.py")
        for node in ast.walk(ast.parse(file.read_text()))
        if isinstance(node, ast.Import | ast.ImportFrom)
        for alias in node.names
    ]
    assert len(imported) > 500
    assert [pair for pair in imported if "._" in pair[1]] == []


def test_a_copy_of_a_built_in_runs_with_only_its_name_changed(tmp_path, monkeypatch):
    for part, folder in FOLDERS.items():
        text = (folder / "l1_loss_grad.py").read_text()
        text = re.sub(r"ascend_sim\.(\w+)\.l1_loss_grad", r"my_\1", text)
        text = re.sub(r'(def |")l1_loss_', r"\1my_loss_", text)
        (tmp_path / f"my_{part}.py").write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    mine = importlib.import_module("my_ops").my_loss_backward
    args = *np.random.default_rng(0).standard_normal((3, 70, 301), np.float32), "mean"
    with sim.Device(timing=True) as device:
        np.testing.assert_array_equal(mine(*args), sim.ops.l1_loss_backward(*args))
    copy, original = device.launches
    assert (copy.name, copy.findings, copy.time_us) == ("my_loss_grad", (), original.time_us)
    assert sim.explore_op(mine, *args, space={"cores": [2, 8]}).best.rejected is None
