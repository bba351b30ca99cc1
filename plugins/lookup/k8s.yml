# Apart from k8s.py, where Ansible would parse it again for every task.
DOCUMENTATION:
  name: k8s
  short_description: Read objects from a Kubernetes cluster
  description:
    - Returns the objects of one kind, chosen by name or by selectors. Nothing found is an empty list.
      A kind that the cluster does not have is an error.
    - Use C(query) to get a list always. C(lookup) gives a single match as the object itself.
    - With O(resource_definition) or O(src), it reads the live copy of the first object that they define.
    - It runs on the controller, where a relative path is first tried from the directory that Ansible was run in.
      A task's C(environment) and C(module_defaults) do not apply to a lookup, and O(strict) changes nothing.
      The variables C(kubeplay_kubeconfig) and C(kubeplay_context) do apply.
  options:
    api_version:
      description: The API version of the kind, such as V(apps/v1).
      type: str
      default: v1
    kind:
      description: The kind to read. It is needed unless O(cluster_info) or a definition is given.
      type: str
    resource_name:
      description: The name of one object. A namespaced kind needs O(namespace) too.
      type: str
    namespace:
      description: The namespace to read. By default, all of them.
      type: str
    label_selector:
      description: Labels to match, such as V(app=web,tier!=cache). It has no effect together with O(resource_name).
      type: str
    field_selector:
      description: Fields to match, such as V(status.phase=Running). It has no effect together with O(resource_name).
      type: str
    decode:
      description: Give each Secret a C(stringData) with those of its values that are text.
      type: bool
      default: false
      version_added: 0.2.0
    cluster_info:
      description: Return the server's version, or the names of its API groups, instead of objects.
      type: str
      choices: [version, api_groups]
  extends_documentation_fragment: [kubeplay.core.cluster, kubeplay.core.source]

EXAMPLES: |
  - name: Name the pods of an application
    ansible.builtin.debug:
      msg: "{{ item.metadata.name }}"
    loop: "{{ query('kubeplay.core.k8s', kind='Pod', namespace='shop', label_selector='app=web') }}"

  - name: Read one object, and the server's version
    ansible.builtin.set_fact:
      settings: "{{ lookup('kubeplay.core.k8s', kind='ConfigMap', namespace='shop', resource_name='web').data }}"
      version: "{{ lookup('kubeplay.core.k8s', cluster_info='version').kubernetes.gitVersion }}"

RETURN:
  _list:
    description: The objects, or the one response to O(cluster_info).
    type: list
    elements: raw
