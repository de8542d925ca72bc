"""The path that every instruction's data takes through the checks, the values and the timeline."""
