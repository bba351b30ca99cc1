"""Imports the incumbent's code, as kubevirt.core's modules do."""

from ansible.module_utils.basic import AnsibleModule
from ansible_collections.kubernetes.core.plugins.module_utils.shared import SAID

if __name__ == "__main__":
    AnsibleModule({}).exit_json(said=SAID)
