"""`socs` and `ops`."""

from ascend_sim._base.soc import FAMILY_SOCS, MIB, SOCS, soc
from ascend_sim._tools.cli.output import JsonFlag, show_json, show_table
from ascend_sim.ops._operator import OPERATORS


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


def ops(json: JsonFlag = False) -> None:
    """List the operators, their arguments and the families that have them."""
    rows = [
        {
            "name": name,
            "arguments": list(op._parameters.parameters),
            "families": [family for family in FAMILY_SOCS if soc(family).arch in op._traits.dtypes],
        }
        for name, op in sorted(OPERATORS.items())
    ]
    if json:
        show_json(rows)
    else:
        show_table(
            [
                {key: value if key == "name" else " ".join(value) for key, value in row.items()}
                for row in rows
            ]
        )
