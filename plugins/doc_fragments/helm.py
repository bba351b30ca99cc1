"""The option of every Helm module."""


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  binary_path:
    description: Has no effect but a warning, since Helm is built in. A path that does not exist is a failure.
    type: path
"""
