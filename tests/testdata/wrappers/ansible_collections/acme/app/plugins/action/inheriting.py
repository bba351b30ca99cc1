from ansible_collections.kubernetes.core.plugins.action.k8s_info import ActionModule as Original


class ActionModule(Original):
    def run(self, tmp=None, task_vars=None):
        return dict(super().run(tmp, task_vars), inherited=True)
