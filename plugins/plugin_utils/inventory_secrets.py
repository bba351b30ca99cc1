"""Carries a secret from the inventory to the connection in memory, which workers inherit from the controller."""

from typing import Any, Dict

from ansible.errors import AnsibleError

PREFIX = "withheld by kubeplay: "

_secrets: Dict[str, Any] = {}


def withhold(secret: Any, description: str) -> str:
    """Return the text that stands for the secret in a host's variables."""
    _secrets[PREFIX + description] = secret
    return PREFIX + description


def reveal(value: Any) -> Any:
    """Return the secret that a value stands for. Any other value is returned as it is."""
    if not isinstance(value, str) or not value.startswith(PREFIX):
        return value
    if value not in _secrets:
        raise AnsibleError(
            f"This host comes from a saved inventory, which lacks the {value[len(PREFIX) :]}. "
            "Use that file as the inventory, or give it a kubeconfig's path or K8S_AUTH_API_KEY in place of the secret."
        )
    return _secrets[value]
