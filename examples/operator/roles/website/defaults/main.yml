---
# The operator passes each field of a Website's spec as a variable.
website_name: "{{ ansible_operator_meta.name }}"
website_namespace: "{{ ansible_operator_meta.namespace }}"
website_page: "{{ page | default('') }}"
website_replicas: "{{ replicas | default(1) }}"
# The default exists only in the test cluster. Any busybox will do.
website_image: "{{ image | default('registry.test/busybox:1') }}"
