"""The documentation and options of the k8s_job module."""

DOCUMENTATION = r"""
module: k8s_job
short_description: Run a Job once, and return its exit code and log
version_added: 0.2.0
description:
  - Starts a Job, waits for its end, and removes it, also after a timeout or Ctrl-C. Every run starts a new one.
  - A Job that fails, fails the task with the cause. So does an image that can't be pulled, a pod that pod security
    rejects, and a container that can't be configured for 15 seconds, as with a missing Secret. A sidecar that restarts
    does not.
  - After a failure or a timeout, the task returns only once the Job's pods have stopped, unless the Job is kept.
  - It is retried only if it has a C(backoffLimit), and then in a new pod, whatever its C(restartPolicy).
  - Check mode only asks the server whether the Job is valid.
  - The log is followed from the container's start, so neither rotation nor the pod's deletion loses it. Its last
    128 MiB are returned. Pods that run in parallel share that limit, down to 16 MiB each.
author: The kubeplay maintainers
notes:
  - If the task is killed outright, the cluster ends the Job a minute after O(wait_timeout) and removes it an hour
    later, unless the Job is kept or has limits of its own.
  - A C(ttlSecondsAfterFinished) below 300 is raised to that, so that the log can be read. The annotation
    C(kubeplay/run) holds a random value, by which the task knows its Job.
attributes:
  check_mode:
    support: partial
    details: The Job is validated, and has no exit code or log.
  diff_mode:
    support: partial
    details: It names the Job.
extends_documentation_fragment:
  - kubeplay.core.attributes
  - kubeplay.core.cluster
options:
  namespace:
    description: The Job's namespace, unless its definition has one. By default the context's.
    type: str
  image:
    description: An image to run. Give this, O(definition) or O(from_cronjob).
    type: str
  definition:
    description: A Job, as a dict or as YAML text.
    type: raw
  from_cronjob:
    description: A CronJob whose template to run now, even if it is suspended. It does not own the Job, so its history
      limit and concurrency policy do not apply.
    type: str
  argv:
    description: The first container's command and arguments, in place of its own. They are passed exactly as given.
    type: list
    elements: str
  env:
    description: Further variables for the first container. Whoever may read the Job can see them.
    type: dict
  name:
    description: The Job's name, unless its definition has one. By default a new one. A name that is taken fails.
    type: str
  keep:
    description: Leave the Job in the cluster, also if it is still running.
    type: bool
    default: false
  wait_timeout:
    description: Seconds to wait for the Job's end.
    type: int
    default: 600
"""

EXAMPLES = r"""
- name: Migrate the database
  kubeplay.core.k8s_job:
    namespace: shop
    image: example.com/shop:1.4
    argv: [shop, migrate]
    env: {LOG_LEVEL: debug}
  register: migration

- name: Take a backup now
  kubeplay.core.k8s_job:
    namespace: shop
    from_cronjob: backup
    wait_timeout: 3600
"""

RETURN = r"""
rc:
  description: The exit code of the container that decided the outcome, or 0.
  returned: when the Job succeeded or a container failed
  type: int
  sample: 0
log:
  description: The log of the container that failed, or else of the one that was at work, in the pod that decided the
    outcome. On success that is the definition's first, or the one that the pod's annotation
    C(kubectl.kubernetes.io/default-container) names. C(log_lines) has it as a list.
  returned: when the Job was started
  type: str
  sample: "Applied 3 migrations\n"
name:
  description: The Job's name.
  returned: when the Job was started, and in check mode
  type: str
  sample: kubeplay-x7k2p
pod:
  description: The name of that pod, or an empty string if there was none.
  returned: when the Job was started
  type: str
  sample: kubeplay-x7k2p-9fq4d
changes:
  description: The Job, if O(keep) leaves it in the cluster, as for M(kubeplay.core.k8s).
  returned: always
  type: list
  elements: dict
  sample:
    - {cluster: prod, server: "https://prod.example.com",
       action: create, apiVersion: batch/v1, kind: Job, namespace: shop, name: migrate}
unknown:
  description: A note that the Job runs.
  returned: in check mode
  type: list
  elements: str
  sample: ["Job shop/migrate runs, and may change anything that it can reach."]
"""
