"""Turns the entries of summary_records into the lists of a summary. internal/plan reads the same keys."""

import collections
import ipaddress
from typing import Any, Dict, List, NamedTuple, Set
from urllib.parse import urlsplit

Row = Dict[str, Any]

# In the order of a table.
ACTIONS = ("delete", "replace", "create", "update", "drift")


class Cluster(NamedTuple):
    """What tells one cluster from another. remote is the host that reached it, if the server's address is loopback."""

    name: str
    server: str
    remote: str


def changes(entries: List[Row]) -> List[Row]:
    """Return a row for each change, sorted by cluster, with deletions first."""
    found = [(entry, change, _cluster(entry, change)) for entry in entries for change in entry["changes"]]
    clusters = {cluster for _, _, cluster in found}
    titles = {cluster: _title(cluster, clusters) for cluster in clusters}
    rows = []
    drifted = set()
    for entry, change, cluster in found:
        row = {key: change.get(key) or "" for key in ("action", "apiVersion", "kind", "namespace", "name", "diff")}
        is_drift = row["action"] == "drift"
        if is_drift:
            # Drift stays, so each further attempt or host finds it again.
            key = (cluster, *row.values())
            if key in drifted:
                continue
            drifted.add(key)
        row.update(cluster=titles[cluster], server=cluster.server, host=entry["host"], task=entry["task"])
        rows.append({**row, "done": entry["done"] and not is_drift})
    return sorted(rows, key=_table_order)


def hidden(entries: List[Row]) -> List[Row]:
    """Return the number of changes of each no_log task on each host."""
    counts: Dict[Any, int] = collections.Counter()
    for entry in entries:
        counts[entry["host"], entry["task"], entry["done"]] += entry["hidden"]
    return [
        {"host": host, "task": task, "count": count, "done": done}
        for (host, task, done), count in counts.items()
        if count
    ]


def unknown(entries: List[Row]) -> List[Row]:
    """Return each distinct note of each task on each host."""
    notes = dict.fromkeys((entry["host"], entry["task"], reason) for entry in entries for reason in entry["unknown"])
    return [{"host": host, "task": task, "reason": reason} for host, task, reason in notes]


def _table_order(row: Row) -> Any:
    return row["cluster"], ACTIONS.index(row["action"]), row["kind"], row["namespace"], row["name"], row["host"]


def _cluster(entry: Row, change: Row) -> Cluster:
    server = change.get("server") or ""
    return Cluster(change.get("cluster") or server, server, entry["remote"] if _is_loopback(server) else "")


def _is_loopback(server: str) -> bool:
    """Report whether a server's URL means another machine on each host."""
    try:
        name = urlsplit(server if "//" in server else "//" + server).hostname or ""
        if name.rpartition(".")[2] == "localhost":
            return True
        address = ipaddress.ip_address(name)
    except ValueError:
        return False
    return address.is_loopback or address.is_unspecified


def _title(cluster: Cluster, clusters: Set[Cluster]) -> str:
    """Return a cluster's name, with what sets it apart from others of that name."""
    namesakes = [other for other in clusters if other.name == cluster.name and other != cluster]
    details = []
    if any(other.server != cluster.server for other in namesakes):
        details.append(cluster.server)
    if cluster.remote and any(other.server == cluster.server for other in namesakes):
        details.append("on " + cluster.remote)
    return f"{cluster.name} ({' '.join(details)})" if details else cluster.name
