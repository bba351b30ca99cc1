"""Keeps Ansible from evaluating text that came from a cluster."""

from typing import Any

from ansible import template


def untrusted(value: Any) -> Any:
    """Return a value whose strings Ansible will not render as templates.

    From ansible-core 2.19, text is data unless it is marked as a template. Before, it must be marked as data.
    """
    if hasattr(template, "trust_as_template"):
        return value
    from ansible.utils.unsafe_proxy import wrap_var  # noqa: PLC0415

    return wrap_var(value)
