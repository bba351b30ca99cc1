"""What the attributes mean. Each module says how far it supports them."""


class ModuleDocFragment:
    DOCUMENTATION = r"""
options: {}
attributes:
  check_mode:
    description: Under C(--check), it predicts its result and changes nothing.
  diff_mode:
    description: Under C(--diff), it shows what it changes.
"""
