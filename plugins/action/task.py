"""The one action behind every module of the collection: it hands the task to the engine, or to its host."""

import os
from functools import partial
from typing import Any, Dict, Optional

from ansible.errors import AnsibleActionFail, AnsibleActionSkip
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

from ..plugin_utils import dispatch, engine, host_cluster, prune_siblings, run_cache, summary_records
from ..plugin_utils.errors import EngineError, InputError
from ..plugin_utils.foreign_module import run_foreign
from ..plugin_utils.forward_hold import hold_in_background
from ..plugin_utils.host import Host
from ..plugin_utils.module_defaults import with_defaults
from ..plugin_utils.printed_diff import is_only_printed
from ..plugin_utils.task_files import TaskFiles
from ..plugin_utils.templates import render
from ..plugin_utils.untrusted import untrusted

TRACE_VERBOSITY = 3
OWN_ACTION = "kubeplay.core.task"


class ActionModule(ActionBase):
    """The action of every module of the collection."""

    def run(self, tmp: None = None, task_vars: Optional[Dict[str, Any]] = None) -> Any:
        self._supports_async = True  # Ansible 2.9 resets the class's value.
        try:
            super().run(tmp, task_vars)
            result = self._perform(task_vars or {})
            summary_records.record(self, task_vars or {}, result)
        except InputError as error:
            result = error.result
        except (EngineError, AnsibleActionFail) as error:
            result = {"changed": False, "failed": True, "msg": error.message}
        # From ansible-core 2.22, an action should raise this, and not return it.
        if result.pop("skipped", False):
            raise AnsibleActionSkip(result.pop("msg", ""), result={"failed": False, **result})
        return untrusted(host_cluster.finish(result, self._task, task_vars or {}, self._mode("no_log")))

    def _perform(self, task_vars: Dict[str, Any]) -> Dict[str, Any]:
        """Run the task, and return its result."""
        module = self._module(task_vars)
        if module is None:
            host_cluster.check_foreign(self._task.args, self._templar, task_vars)
            return run_foreign(self, self._on_controller(), task_vars)
        request = self._request(module, task_vars)
        host_cluster.add_to(request, self, task_vars)
        if module == "k8s_port_forward":
            return self._forward(request, task_vars)
        prunes = module in ("k8s", "okd_k8s") and request["args"].get("prune")
        if prunes and prune_siblings.may_have_siblings(self._task, task_vars):
            return prune_siblings.run(self._task, request, self._variables(), lambda each: self._send(each, task_vars))
        return self._send(request, task_vars)

    def _forward(self, request: Dict[str, Any], task_vars: Dict[str, Any]) -> Dict[str, Any]:
        """Run k8s_port_forward.

        A forward ends with the controller's process. Another host can't see that, so there a connection holds it.
        """
        controller = engine.controller_pid()
        if self._task.async_val and not self._on_controller():
            raise InputError("k8s_port_forward cannot use async on a remote host.", "It returns at once without.")
        run = {"id": run_cache.digest(os.uname().nodename), "controller": controller}
        host = Host(self, task_vars, self._variables())
        if not host.is_controller:
            # Mitogen's connection can't be used from a forked process, but has a process there that ends with the run.
            run["controller"] = host.mitogen_pid() if host.uses_mitogen else 0
        result = self._send({**request, "run": run}, task_vars)
        call = {"args": result.pop("kubeplay_hold", None), "run": run}
        if call["args"]:

            def hold() -> None:
                self._connection._shell.tmpdir = None  # The worker removes its own.
                self._send({**call, "module": "forward.hold"}, task_vars)

            hold_in_background(hold, controller)
            held = self._send({**call, "module": "forward.await"}, task_vars)
            return held if held.get("failed") else result
        return result

    def _send(self, request: Dict[str, Any], task_vars: Dict[str, Any]) -> Dict[str, Any]:
        return dispatch.send(Host(self, task_vars, self._variables()), request, partial(self._show, task_vars))

    def _show(self, task_vars: Dict[str, Any], line: Dict[str, str]) -> None:
        """Display a line of progress, prompt or trace from the engine."""
        if "trace" in line:
            Display().vvv("kubeplay: " + line["trace"], host=self._play_context.remote_addr)
        elif not self._mode("no_log"):
            # Standard output belongs to the callback, which may be writing JSON.
            Display().display(host_cluster.label(task_vars) + (line.get("progress") or line["prompt"]), stderr=True)

    def _on_controller(self) -> bool:
        return bool(self._connection.transport.rpartition(".")[2] == "local")

    def _request(self, module: str, task_vars: Dict[str, Any]) -> Dict[str, Any]:
        """Build the engine's request: locate and decrypt the task's files, and render its templates."""
        args = dict(self._task.args)
        if args.get("template") and module not in ("k8s", "okd_k8s"):
            raise InputError(
                "'template' is only a supported parameter for the 'k8s' module.",
                "Where the module takes a definition, render that with the template lookup.",
            )
        if args.get("local_path") and args.get("state") == "to_pod" and module != "k8s_cp":
            raise InputError("'local_path' is only supported parameter for 'k8s_cp' module.", "Use k8s_cp.")
        search_path = self._task.get_search_path()
        files = TaskFiles(self._loader, search_path)
        # On another host every path is that host's, even if the controller has a file of that name.
        if self._on_controller():
            files.locate_in(args)
        request = {
            "module": module,
            "args": args,
            "check_mode": self._mode("check_mode"),
            "diff": self._mode("diff"),
            "plan": bool(os.environ.get("KUBEPLAY_PLAN")),
            "registered": bool(self._task.register),
            "text_diff": is_only_printed(self._task),
            "trace": Display().verbosity >= TRACE_VERBOSITY and not self._mode("no_log") and not self._task.async_val,
            "files": files.decrypted,
        }
        if args.get("template") is not None:
            request["templates"] = render(args["template"], self._loader, self._templar, search_path, task_vars)
        return request

    def _mode(self, name: str) -> bool:
        """Return a setting such as check_mode. An old Ansible may keep the command line's only in the play context."""
        chosen = getattr(self._task, name, None)
        return bool(getattr(self._play_context, name, False) if chosen is None else chosen)

    def _module(self, task_vars: Dict[str, Any]) -> Optional[str]:
        """Return the task's module, and complete its defaults. It is None for a module of another collection."""
        modules = self._shared_loader_obj.module_loader
        found = modules.find_plugin_with_context(self._task.action, collection_list=self._task.collections)
        if found.action_plugin != OWN_ACTION:
            return None
        name = str(found.resolved_fqcn)
        module = "okd_k8s" if name in ("community.okd.k8s", "redhat.openshift.k8s") else name.rpartition(".")[2]
        self._task.args = with_defaults(self._task, self._templar, name, module, task_vars.get("omit"))
        return module

    def _variables(self) -> Dict[str, str]:
        """Return the task's `environment:`."""
        variables: Dict[Any, Any] = {}
        self._compute_environment_string(variables)
        return {str(name): str(value) for name, value in variables.items()}
