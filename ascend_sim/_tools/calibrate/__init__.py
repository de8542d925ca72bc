"""Fits a card to a user's own measurements."""

from ascend_sim._tools.calibrate.calibration import Calibration, calibrate

__all__ = ["Calibration", "calibrate"]
