"""Returns its argument `result`."""

from ansible.module_utils.basic import AnsibleModule

module = AnsibleModule({"result": {"type": "dict"}}, supports_check_mode=True)
module.exit_json(**module.params["result"])
