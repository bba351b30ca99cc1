"""Takes an option from the incumbent's documentation."""

from ansible.plugins.lookup import LookupBase

DOCUMENTATION = "{name: machine, extends_documentation_fragment: kubernetes.core.shared}"


class LookupModule(LookupBase):
    def run(self, terms, variables=None):
        self.set_options(var_options=variables)
        return [self.get_option("said")]
