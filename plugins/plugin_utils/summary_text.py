"""Formats a summary for the terminal."""

import collections
import itertools
from typing import Any, Dict, List

from .summary_report import ACTIONS, Row

COLUMNS = ("action", "kind", "namespace", "name", "task")


def lines(report: Dict[str, Any]) -> List[str]:
    """Return a table for each cluster, the lists of what no table shows, and the counts."""
    text = []
    show_hosts = any(row["host"] != "localhost" for row in report["changes"])
    for cluster, group in itertools.groupby(report["changes"], key=lambda row: row["cluster"]):
        rows = list(group)
        text += [f"Cluster {cluster}", *_table(rows, show_hosts), "  " + _counts(rows, 0), ""]
    hidden = [{**row, "reason": _plural(row["count"], "change") + _done(row)} for row in report["hidden"]]
    for title, notes in (("Hidden by no_log", hidden), ("Unknown", report["unknown"]), ("Failed", report["failures"])):
        if notes:
            text += [title, *(_note(note) for note in notes), ""]
    if report["other_changes"]:
        text.append(f"Not listed: {_plural(report['other_changes'], 'other task')} that reported a change.")
    if report["ignored_failures"]:
        text.append(f"Not listed: {_plural(report['ignored_failures'], 'failure')} that the play ignored or rescued.")
    text.append(_total(report))
    return [_printable(line) for line in text]


def _table(rows: List[Row], show_hosts: bool) -> List[str]:
    columns = (*COLUMNS, "host") if show_hosts else COLUMNS
    cells = [[column.upper() for column in columns]]
    for row in rows:
        shown = {**row, "action": row["action"] + _done(row)}
        cells.append([_printable(shown[column]) or "-" for column in columns])
    widths = [max(len(cell) for cell in column) for column in zip(*cells)]
    return ["  " + "  ".join(cell.ljust(width) for cell, width in zip(line, widths)).rstrip() for line in cells]


def _note(note: Row) -> str:
    return "  " + ": ".join(note[key] for key in ("host", "task", "reason") if note[key])


def _total(report: Dict[str, Any]) -> str:
    counts = _counts(report["changes"], sum(row["count"] for row in report["hidden"]))
    if report["failures"]:
        return f"Incomplete, since the run failed. Found so far: {counts or 'no changes'}."
    unknown = f", and {len(report['unknown'])} unknown" if report["unknown"] else ""
    return f"Total: {counts}{unknown}." if counts else f"No changes to any cluster{unknown}."


def _counts(rows: List[Row], hidden: int) -> str:
    """Return a text such as "1 delete, 2 create"."""
    counts = collections.Counter(row["action"] for row in rows)
    counts["hidden"] = hidden
    return ", ".join(f"{counts[action]} {action}" for action in (*ACTIONS, "hidden") if counts[action])


def _done(row: Row) -> str:
    return " (already done)" if row["done"] else ""


def _plural(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def _printable(text: str) -> str:
    """Turn line breaks and tabs into spaces, and drop the characters that could control a terminal."""
    return "".join(" " if each.isspace() else each for each in text if each.isspace() or each.isprintable())
