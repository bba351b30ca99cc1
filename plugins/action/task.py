"""The one action behind every module of the collection: it hands the task to the engine, or to its host."""

from typing import Any, Dict, Optional

from ansible.errors import AnsibleActionFail
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

from ..plugin_utils import engine
from ..plugin_utils.files import TaskFiles
from ..plugin_utils.remote import RemoteTask
from ..plugin_utils.templates import render
from ..plugin_utils.untrusted import untrusted

TRACE_VERBOSITY = 3


class ActionModule(ActionBase):
    # Set by the action files that stand in for routing on an Ansible that lacks it.
    module: Optional[str] = None

    def run(self, tmp: None = None, task_vars: Optional[Dict[str, Any]] = None) -> Any:
        self._supports_async = True  # Ansible 2.9 resets the class's value.
        try:
            super().run(tmp, task_vars)
            return untrusted(self._perform(task_vars or {}))
        except (engine.EngineError, AnsibleActionFail) as error:
            return untrusted({"changed": False, "failed": True, "msg": error.message})

    def _perform(self, task_vars: Dict[str, Any]) -> Dict[str, Any]:
        request = self._request(task_vars)
        if self._on_controller() and not self._connection.become and not self._task.async_val:
            return engine.run(request, self._loader.get_basedir(), self._variables(), self._show)
        result = RemoteTask(self, task_vars, self._variables()).run(request)
        for line in result.pop("kubeplay_trace", []):
            self._show({"trace": line})
        return result

    def _show(self, line: Dict[str, str]) -> None:
        if "trace" in line:
            Display().vvv("kubeplay: " + line["trace"], host=self._play_context.remote_addr)
        elif not self._mode("no_log"):
            Display().display(line["progress"])

    def _on_controller(self) -> bool:
        return bool(self._connection.transport.rpartition(".")[2] == "local")

    def _request(self, task_vars: Dict[str, Any]) -> Dict[str, Any]:
        args = dict(self._task.args)
        search_path = self._task.get_search_path()
        files = TaskFiles(self._loader, search_path)
        # On another host every path is that host's, even if the controller has a file of that name.
        if self._on_controller():
            files.locate_in(args)
        request = {
            "module": self._module_name(),
            "args": args,
            "check_mode": self._mode("check_mode"),
            "diff": self._mode("diff"),
            "trace": Display().verbosity >= TRACE_VERBOSITY and not self._mode("no_log") and not self._task.async_val,
            "files": files.decrypted,
        }
        if args.get("template") is not None:
            request["templates"] = render(args["template"], self._loader, self._templar, search_path, task_vars)
        return request

    def _mode(self, name: str) -> bool:
        """An old Ansible may keep the command line's choice only in the play context."""
        chosen = getattr(self._task, name, None)
        return bool(getattr(self._play_context, name, False) if chosen is None else chosen)

    def _module_name(self) -> str:
        """resolved_action tells the two modules named k8s apart, but is not always set for an ad-hoc task."""
        name = str(self.module or getattr(self._task, "resolved_action", None) or self._task.action)
        if name == "kubeplay.core.task":  # ansible-core 2.17 resolves a module to its action.
            modules = self._shared_loader_obj.module_loader
            found = modules.find_plugin_with_context(self._task.action, collection_list=self._task.collections)
            name = str(found.resolved_fqcn or self._task.action)
        return "okd_k8s" if name in ("community.okd.k8s", "redhat.openshift.k8s") else name.rpartition(".")[2]

    def _variables(self) -> Dict[str, str]:
        variables: Dict[Any, Any] = {}
        self._compute_environment_string(variables)
        return {str(name): str(value) for name, value in variables.items()}
