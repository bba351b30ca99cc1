"""The options that say how Helm writes a release's objects, and waits for them."""


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  wait:
    description:
      - Wait until the release's objects are ready, or gone. A failure names the pod, container and reason.
    type: bool
    default: false
  wait_for_jobs:
    description: With O(wait=true), also wait until its Jobs are complete.
    type: bool
    version_added: 0.1.0
    default: false
  wait_strategy:
    description:
      - V(legacy) is Helm 3's wait, for workloads, claims, CRDs and a LoadBalancer's address.
      - V(watcher) is Helm 4's, which also judges custom resources, and must list and watch every kind in the release.
    type: str
    version_added: 0.2.0
    default: legacy
    choices: [legacy, watcher]
  cleanup_on_fail:
    description: Delete the new objects of an upgrade or a rollback that fails.
    type: bool
    version_added: 0.1.0
    default: false
  disable_hook:
    description: Run no hooks.
    type: bool
    default: false
  force:
    description: Replace objects instead of patching them. M(kubeplay.core.helm) then upgrades on every run.
    type: bool
    default: false
  server_side:
    description:
      - Whether to use server-side apply. Without it, a new release uses client-side apply, as by Helm 3,
        and a release that exists keeps its method.
      - V(auto) uses server-side apply for a new release, and otherwise keeps the method too.
    type: str
    choices: ["auto", "true", "false"]
  force_conflicts:
    description:
      - With server-side apply, take over fields that another manager owns.
      - A new release then uses server-side apply, unless O(server_side=false).
    type: bool
    default: false
"""
