"""Hands the call of a lookup or a filter to the engine."""

import os
from typing import Any, Dict, List, Optional

from ansible.errors import AnsibleLookupError
from ansible.parsing.dataloader import DataLoader
from ansible.plugins.lookup import LookupBase
from ansible.utils.display import Display

from ..module_utils.protocol import with_hint
from . import engine
from .untrusted import untrusted


def ask(request: Dict[str, Any], folder: str, failure: Any) -> Any:
    """Show the call's warnings, and return what it found or raise the class of error that is given."""
    result = engine.run(request, folder)
    for warning in result.get("warnings", []):
        Display().warning(warning)
    if result.get("failed"):
        raise failure(with_hint(result))
    return untrusted(result["found"])


def from_working_folder(path: Any) -> Any:
    """A lookup's relative path starts where Ansible was run, but the engine works beside the playbook."""
    return os.path.abspath(path) if isinstance(path, str) and os.path.exists(path) else path


class EngineLookup(LookupBase):
    def __init__(self, loader: Any = None, templar: Any = None, **options: Any) -> None:
        """Another collection's lookup may make one with no loader."""
        super().__init__(loader or DataLoader(), templar, **options)

    def search_path(self, variables: Optional[Dict[str, Any]]) -> List[str]:
        return list((variables or {}).get("ansible_search_path") or [self._loader.get_basedir()])

    def ask(self, terms: List[Any], request: Dict[str, Any]) -> Any:
        if terms:
            Display().warning(f"{request['module']} takes only named options: a value without a name has no effect.")
        return ask(request, self._loader.get_basedir(), AnsibleLookupError)
