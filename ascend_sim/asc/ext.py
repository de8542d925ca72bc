"""Our own additions to the language, where Ascend C has the preprocessor or unpublished code."""

from ascend_sim._engine.isa.classes import Cells, gather_by_class, scatter_by_class
from ascend_sim._engine.isa.conversions import bytes_of, convert
from ascend_sim._engine.isa.features import has_long_select, has_mins_and_maxs
from ascend_sim._engine.isa.strided import Box, load_box, move_scalars
from ascend_sim._engine.isa.system import has_data_copy_pad

__all__ = [
    "Box",
    "Cells",
    "bytes_of",
    "convert",
    "gather_by_class",
    "has_data_copy_pad",
    "has_long_select",
    "has_mins_and_maxs",
    "load_box",
    "move_scalars",
    "scatter_by_class",
]
