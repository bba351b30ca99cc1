"""Options of k8s and okd_k8s."""


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  state:
    description:
      - V(present) creates or updates, V(patched) updates only what exists, and V(absent) deletes.
      - V(created) creates what is absent, and never touches an object that exists.
      - With no namespace in the task or the definition, the context's is used, but never for a delete.
    type: str
    default: present
    choices: [present, absent, patched, created]
  template:
    description:
      - A Jinja template of objects, found in the role's C(templates) directory. It may be vaulted.
      - Give a path, a dict, or a list of either. A dict has C(path), and may have C(variable_start_string),
        C(variable_end_string), C(block_start_string), C(block_end_string), C(trim_blocks), C(lstrip_blocks)
        and C(newline_sequence).
    type: raw
  generate_name:
    description: A prefix to which five random characters are added, to make the name. Every run creates a new object.
    type: str
  merge_type:
    description:
      - The kinds of patch to update with. The next is tried only if the server does not support one.
      - By default, a strategic merge, or a JSON merge for a custom resource.
    type: list
    elements: str
    choices: [merge, strategic-merge]
  force:
    description: Replace an object that exists, instead of patching it.
    type: bool
    default: false
  apply:
    description: Merge as C(kubectl apply) does, removing what the last applied definition had and this one lacks.
    type: bool
    default: false
  server_side_apply:
    description: With O(apply=true), let the server merge, and track which manager owns each field.
    type: dict
    suboptions:
      field_manager:
        description: The name under which this task owns its fields.
        type: str
        required: true
      force_conflicts:
        description: Take over fields that another manager owns.
        type: bool
        default: false
  atomic:
    description:
      - If a write or the wait fails, restore each object that the task changed, and delete those that it created.
        The task then waits for the old state to be ready, and fails. It implies O(wait).
      - What others have changed meanwhile stays.
        So does a new object that pruning would keep, such as a Namespace, a CRD or a claim.
      - It cannot be combined with O(recreate), O(continue_on_error), O(subresource) or O(state=absent).
    type: bool
    version_added: 0.3.0
    default: false
  recreate:
    description:
      - If an update is rejected because a field is immutable, delete the object and create it from the definition,
        which must therefore be whole. A dry run first proves that the new object is valid.
      - The old object and its dependents get O(wait_timeout) seconds to go. O(delete_options) apply.
      - A Namespace, Project, CRD, PersistentVolume or PersistentVolumeClaim is never recreated.
    type: bool
    version_added: 0.1.0
    default: false
  subresource:
    description:
      - Write only this part of an object that exists. V(status) takes the definition's C(status), V(scale) its
        C(spec.replicas), and V(approval) the C(status.conditions) of a CertificateSigningRequest.
      - For a Pod, V(ephemeralcontainers) writes C(spec.ephemeralContainers), and V(resize) its containers' resources.
      - With V(status) and V(approval), a change of status counts as a change.
    type: str
    version_added: 0.1.0
    choices: [status, scale, approval, ephemeralcontainers, resize]
  append_hash:
    description:
      - Add a hash of its content to the name of each ConfigMap and Secret. A delete needs that content.
      - As with C(kubernetes.core), a change to C(stringData) or C(binaryData) alone keeps the name.
    type: bool
    default: false
  label_selectors:
    description:
      - With O(state=absent), the labels of the live objects to delete. An object that is named must have them too.
      - With O(patch_all), the labels of the live objects to patch.
      - Otherwise, the labels that a definition must have to be written.
    type: list
    elements: str
  patch_all:
    description:
      - With O(state=patched) and no name, patch every live object of the kind that O(label_selectors) match,
        in O(namespace) or else the context's. RV(result) then always has C(results).
    type: bool
    version_added: 0.2.0
    default: false
  prune:
    description:
      - Make the objects a named set, and delete what an earlier run of that set applied and this one does not.
        That comes last, and only if every write and wait has succeeded.
      - With O(state=absent) and no objects, remove the whole set.
      - An object annotated C(kubeplay/prune=disabled) stays, and so does a ConfigMap or Secret that is in use.
        One that another set or tool owns is rejected.
      - One run writes to a set at a time, and another waits for it within O(wait_timeout).
        Give each task, loop item and host that has other objects a set of its own.
      - It cannot be combined with O(label_selectors), O(continue_on_error), O(generate_name) or O(state=patched).
    type: dict
    version_added: 0.2.0
    suboptions:
      set:
        description: The set's name, which is also that of the Secret that records it.
        type: str
        required: true
      namespace:
        description: Where that Secret lives. By default O(namespace); one of the two is needed.
        type: str
      allow:
        description: Kinds that hold data, and may be pruned all the same. Others of these stay, with a warning.
        type: list
        elements: str
        choices: [Namespace, CustomResourceDefinition, PersistentVolume, PersistentVolumeClaim]
      allow_empty:
        description: Accept a run that defines none of the set's members, and so prunes them all.
        type: bool
        default: false
  delete_all:
    description: With O(state=absent) and no name or definition, delete every object of O(kind) in O(namespace).
    type: bool
    default: false
    aliases: [all]
  all_namespaces:
    description:
      - With O(state=absent) and no name, delete what O(label_selectors) or O(delete_all) match in every namespace.
      - Without it, a delete that has no namespace fails if any namespace has a match.
    type: bool
    version_added: 0.3.0
    default: false
  delete_options:
    description: How to delete.
    type: dict
    suboptions:
      gracePeriodSeconds:
        description: Seconds that the object gets to stop.
        type: int
      propagationPolicy:
        description: What becomes of the object's dependents.
        type: str
        choices: [Foreground, Background, Orphan]
      preconditions:
        description: What must be true of the object for it to be deleted.
        type: dict
        suboptions:
          resourceVersion:
            description: Its resource version.
            type: str
          uid:
            description: Its UID.
            type: str
  hidden_fields:
    description:
      - Fields to leave out of the result and the diff, such as V(metadata.managedFields),
        V(metadata.annotations[example.com/key]) or V(spec.containers[0]).
      - A change to hidden fields alone counts as a change, unless C(metadata.managedFields) is hidden too.
    type: list
    elements: str
  validate:
    description: Check every definition against the cluster's own schema before any is written.
    type: dict
    suboptions:
      fail_on_error:
        description: Fail on a problem, instead of warning.
        type: bool
      strict:
        description: Count a property that the schema does not know as a problem.
        type: bool
        default: true
      version:
        description: Has no effect but a warning, since the schema is the cluster's.
        type: str
  continue_on_error:
    description: Go on after an object fails, and succeed. That object's item has C(error.msg).
    type: bool
    default: false
  parallel:
    description:
      - Write in stages, everything of a stage at once, then wait for all under one deadline.
      - The stages are Namespaces and CRDs; accounts, roles, ConfigMaps, classes and quotas; bindings and Secrets;
        everything else; webhooks and API services. A delete takes them in reverse.
    type: bool
    version_added: 0.1.0
    default: false
"""
