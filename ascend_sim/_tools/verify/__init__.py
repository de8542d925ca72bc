"""Runs the vendor's own test cases: ATK JSON, TTK CSV and tiling JSON Lines files."""

from ascend_sim._tools.verify.results import CaseResult, Verification
from ascend_sim._tools.verify.runner import verify

__all__ = ["CaseResult", "Verification", "verify"]
