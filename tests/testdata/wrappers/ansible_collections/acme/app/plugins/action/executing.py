from ansible.plugins.action import ActionBase


class ActionModule(ActionBase):
    def run(self, tmp=None, task_vars=None):
        super().run(tmp, task_vars)
        return self._execute_module("kubernetes.core.k8s", dict(self._task.args, kind="ConfigMap"), task_vars=task_vars)
