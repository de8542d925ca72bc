"""Executes, checks and times instructions. It knows no operator."""
