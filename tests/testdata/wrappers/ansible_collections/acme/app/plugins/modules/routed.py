from ansible.module_utils.basic import AnsibleModule

module = AnsibleModule({"definition": {"type": "raw"}, "src": {}})
module.exit_json(got=module.params)
