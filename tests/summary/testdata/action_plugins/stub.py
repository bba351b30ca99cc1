"""kubeplay's action with no engine: a task's result is made from its arguments."""

from ansible_collections.kubeplay.core.plugins.action.task import ActionModule as Action


class ActionModule(Action):
    """Lists a ConfigMap for each name under an action, as in `stub: {create: [a, b]}`. `result` has further keys."""

    def _module(self, task_vars):
        return None if self._task.args.get("foreign") else "stub"

    def _on_controller(self):
        return not self._task.args.get("remote")

    def _perform(self, task_vars):
        args = self._task.args
        shared = {"apiVersion": "v1", "kind": "ConfigMap", "namespace": "shop"}
        shared.update(cluster=args.get("cluster", "prod"), server=args.get("server", "https://prod.test"))
        changes = [
            {**shared, "action": action, "name": name, **({"diff": f"+diff of {name}\n"} if self._mode("diff") else {})}
            for action in ("create", "update", "recreate", "delete", "drift")
            for name in args.get(action, [])
        ]
        result = {"changed": bool(changes), "changes": changes, **args.get("result", {})}
        if self._task.async_val:
            return self._execute_module("echo", {"result": result}, task_vars=task_vars, wrap_async=True)
        return result
