"""`socs` and `ops`."""

from typing import Any

from ascend_sim._base.errors import UsageError
from ascend_sim._base.soc import FAMILY_SOCS, MIB, SOCS, soc
from ascend_sim._tools.catalogue import operator_names, resolve_operator
from ascend_sim._tools.cli.output import JsonFlag, console, show_json, show_table


def socs(json: JsonFlag = False) -> None:
    """List the chips."""
    rows = [
        {
            "name": chip.name,
            "family": chip.family,
            "cores": chip.cores,
            "clock_mhz": chip.clock_mhz,
            "ub_bytes": chip.ub_bytes,
            "l2_mib": chip.l2_bytes // MIB,
            "hbm_gbps": round(chip.costs.hbm_gbps),
        }
        for chip in SOCS
    ]
    (show_json if json else show_table)(rows)


def _operator_row(name: str) -> dict[str, Any] | None:
    try:
        op = resolve_operator(name)
    except UsageError as error:
        console(stderr=True).print(f"warning: {error}", soft_wrap=True)
        return None
    archs = op._traits.dtypes
    return {
        "name": name,
        "arguments": list(op._parameters.parameters),
        "families": [each for each in FAMILY_SOCS if archs is None or soc(each).arch in archs],
    }


def ops(json: JsonFlag = False) -> None:
    """List the operators, their arguments and the families that have them."""
    rows = [row for name in operator_names() if (row := _operator_row(name))]
    if json:
        show_json(rows)
    else:
        show_table(
            [
                {key: value if key == "name" else " ".join(value) for key, value in row.items()}
                for row in rows
            ]
        )
