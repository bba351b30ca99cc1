"""Hands the call of a lookup or a filter to the engine."""

import os
from typing import Any, Dict, List, Optional

from ansible.errors import AnsibleLookupError
from ansible.parsing.dataloader import DataLoader
from ansible.plugins.lookup import LookupBase
from ansible.utils.display import Display

from ..module_utils.protocol import with_hint
from . import engine, predictions
from .untrusted import untrusted


def call_engine(request: Dict[str, Any], directory: str, error_class: Any) -> Any:
    """Run a request in the engine, show its warnings, and return what it found. A failure raises error_class."""
    result = predictions.run_lookup(request, lambda each: engine.run(each, directory))
    for warning in result.get("warnings", []):
        Display().warning(warning)
    if result.get("failed"):
        raise error_class(with_hint(result))
    return untrusted(result["found"])


def from_working_directory(path: Any) -> Any:
    """Make a path absolute. A lookup's path starts where Ansible was run, which is not where the engine runs."""
    return os.path.abspath(path) if isinstance(path, str) and os.path.exists(path) else path


class EngineLookup(LookupBase):
    """The base of the lookups that the engine carries out."""

    def __init__(self, loader: Any = None, templar: Any = None, **options: Any) -> None:
        """Accept a missing loader, since another collection's lookup may pass none."""
        super().__init__(loader or DataLoader(), templar, **options)

    def search_path(self, variables: Optional[Dict[str, Any]]) -> List[str]:
        return list((variables or {}).get("ansible_search_path") or [self._loader.get_basedir()])

    def call_engine(self, terms: List[Any], request: Dict[str, Any]) -> Any:
        """Return what the engine found. terms are the lookup's unnamed values, which only cause a warning."""
        if terms:
            Display().warning(f"{request['module']} takes only named options: a value without a name has no effect.")
        return call_engine(request, self._loader.get_basedir(), AnsibleLookupError)
