---
namespace: kubeplay
name: core
version: 0.3.0
readme: README.md
authors:
  - The kubeplay maintainers
description: Manage Kubernetes and OpenShift from Ansible, with no Python packages, kubectl, oc or helm.
license_file: LICENSE
tags: [cloud, infrastructure, kubernetes, openshift, helm]
build_ignore: [.ci, .tools, bench, bin, dist, tests]
