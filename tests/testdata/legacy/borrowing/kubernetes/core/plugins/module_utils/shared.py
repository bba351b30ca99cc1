"""Stands in for the incumbent's code."""

SAID = "from module_utils"
