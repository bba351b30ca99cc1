"""Options of the modules that reach a port in the cluster."""


class ModuleDocFragment:
    DOCUMENTATION = r"""
notes:
  - The role needs C(create) on C(pods/portforward), or from Kubernetes 1.31 C(get) where the server asks no more. A
    Service also takes C(get) on it, and C(list) on pods. One without a selector takes C(list) on C(endpointslices) too.
  - A Service leads to a pod that its EndpointSlices publish, in whichever namespace, and never to one that is being
    deleted. If they publish none yet, or the role may not list them, its selector decides.
  - With C(publishNotReadyAddresses), a running pod is enough. An endpoint that is no pod cannot be reached.
options:
  namespace:
    description: The namespace of the Service or pod.
    type: str
    required: true
  service:
    description: A Service, one of whose ready pods gets each connection. Give this or O(pod).
    type: str
  pod:
    description: A running pod, which needn't be ready.
    type: str
  port:
    description: The number or name of a TCP port of the Service or pod. It may be left out if there is only one.
    type: str
  wait_timeout:
    description: Seconds to wait for the Service to have a ready pod.
    type: int
    default: 120
"""
