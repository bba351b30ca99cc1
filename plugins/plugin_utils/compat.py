"""The base of the action files that `kubeplay install` writes for an Ansible older than 2.13."""

from typing import Any, Dict, Optional

from ansible.release import __version__ as ansible_version

from ..action.task import ActionModule

SERIES = tuple(int(number) for number in ansible_version.split(".")[:2])
COLLECTIONS = ("ansible.builtin", "community.kubernetes", "kubernetes.core")


class OldAnsibleAction(ActionModule):
    """The action of one module. An old Ansible can't say which module a task resolved to."""

    # Each action file sets this.
    module = ""
    # Whether the file lies on the action plugin path, not in a collection.
    bare = False

    def run(self, tmp: None = None, task_vars: Optional[Dict[str, Any]] = None) -> Any:
        # There these files can hide a module from its module_defaults, which may name the cluster.
        if SERIES >= (2, 13):
            message = (
                f"kubeplay was installed for an Ansible older than 2.13, and this is {ansible_version}. "
                "Run 'kubeplay install' again, with this Ansible on the PATH."
            )
            return {"changed": False, "failed": True, "msg": message}
        return super().run(tmp, task_vars)

    def _module(self, task_vars: Dict[str, Any]) -> Optional[str]:
        if self._task.action.rpartition(".")[2] not in (self.module, self.module.replace("okd_", "")):
            return None
        if self.bare and SERIES >= (2, 10):
            self._task.args = {**self._hidden_defaults(), **self._task.args}
        return self.module

    def _hidden_defaults(self) -> Dict[str, Any]:
        """Return the module_defaults that Ansible missed.

        A file on the plugin path keeps it from following the bare name to the collection and its group.
        """
        given: Dict[str, Any] = {}
        for scope in self._task.module_defaults or []:
            given.update(scope)
        groups = ["group/k8s", *(f"group/{collection}.k8s" for collection in COLLECTIONS)]
        defaults: Dict[str, Any] = {}
        for key in (*groups, *(f"{collection}.{self.module}" for collection in COLLECTIONS)):
            defaults.update(self._templar.template(given.get(key) or {}))
        return defaults
