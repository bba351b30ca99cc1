# Each reconcile is one that the test asked for.
- {group: examples.kubeplay.test, version: v1, kind: Website, role: exercise, watchDependentResources: false, reconcilePeriod: 0s}
