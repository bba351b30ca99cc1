"""Sends a task along the route that was chosen for its host."""

import json
import os
from typing import Any, Dict

from ..module_utils import protocol
from . import engine, predictions, remote_engine, route, run_cache
from .errors import HostError, NoEngineError
from .host import Host
from .remote_upload import MISSING_BINARY, ensure_binary


def send(host: Host, request: Dict[str, Any], show: protocol.Show) -> Dict[str, Any]:
    """Run a task as the host's user, and return its result. show gets each line of progress, prompt or trace."""
    if not host.is_controller and _may_write(request):
        # ssh can be set to repeat a command whose connection was lost. By the ID, the engine rejects that.
        request = {**request, "id": {"run": run_cache.digest(os.uname().nodename), "task": os.urandom(16).hex()}}
    try:
        result = _send_with_predictions(host, request, show)
    except HostError as error:
        result = error.result
    result.pop(MISSING_BINARY, None)
    return {**result, "ansible_facts": host.facts} if host.facts else result


def _may_write(request: Dict[str, Any]) -> bool:
    """Report whether it could do harm to run a request twice."""
    module = request["module"]
    return not (request.get("check_mode") or module.endswith("_info") or module in ("k8s_log", "helm_template"))


def _send_with_predictions(host: Host, request: Dict[str, Any], show: protocol.Show) -> Dict[str, Any]:
    """Send a task, under --check with what the earlier tasks would have done."""
    if not predictions.applies(request.get("check_mode", False)):
        return _send_or_reroute(host, request, show)
    return predictions.run(
        request,
        lambda each: _send_or_reroute(host, each, show),
        host.inventory_name,
        record=not predictions.only_previews(host.action._task),
    )


def _send_or_reroute(host: Host, request: Dict[str, Any], show: protocol.Show) -> Dict[str, Any]:
    """Send a task, and choose its route again if the host's engine could not be started."""
    try:
        return _send(host, request, show)
    except NoEngineError:
        # The task was not sent. The host has changed since its probe: a reboot may have removed the binary.
        route.forget(host)
        return _send(host, request, show)


def _send(host: Host, request: Dict[str, Any], show: protocol.Show) -> Dict[str, Any]:
    """Send a task along the route of its host."""

    def show_trace(line: Dict[str, str]) -> None:
        """Show only trace lines. A host's lines arrive with the result, when progress is out of date."""
        if "trace" in line:
            show(line)

    chosen = route.choose(host)
    if chosen.mode is route.Mode.DIRECT:
        return engine.run(request, host.action._loader.get_basedir(), host.variables, show)
    if chosen.mode is route.Mode.RELAY:
        return remote_engine.run(host, chosen.python, request, show_trace)
    if chosen.mode is route.Mode.PIPED_MODULE:
        with host.pipelining():
            result = _run_module(host, request)
    else:
        # This request is written to disk, on the controller and on the host.
        result = _run_module(host, predictions.without_secrets(request))
    for line in result.pop("kubeplay_trace", []):
        show({"trace": line})
    return result


def _run_module(host: Host, request: Dict[str, Any]) -> Dict[str, Any]:
    """Run the task through remote_task. In the background it couldn't ask for the binary, so that comes first."""
    payload = {"request": json.loads(engine.encode(request)), "variables": host.variables}
    # Newer versions of ansible-core drop the attribute.
    background = bool(host.action._task.async_val) and not getattr(host.connection, "has_native_async", False)
    if not background:
        result = host.run_module(**payload)
        if MISSING_BINARY not in result:
            return result
    ensure_binary(host)
    return host.run_module(background, **payload)
