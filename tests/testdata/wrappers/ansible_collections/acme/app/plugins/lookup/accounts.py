from ansible.plugins.lookup import LookupBase
from ansible_collections.kubernetes.core.plugins.lookup.k8s import KubernetesLookup


class LookupModule(LookupBase):
    def run(self, terms, variables=None, **options):
        return KubernetesLookup().run([], variables=variables, kind="ServiceAccount", namespace=terms[0])
