"""Renders the `template` option."""

import json
import os
from typing import Any, Dict, List

from ansible import template as ansible_template
from ansible.module_utils.parsing.convert_bool import boolean

from . import task_files
from .errors import InputError

DELIMITERS = ("variable_start_string", "variable_end_string", "block_start_string", "block_end_string")
SWITCHES = {"trim_blocks": True, "lstrip_blocks": False}
KEYS = ("path", "newline_sequence", *DELIMITERS, *SWITCHES)
NEWLINES = {"\\n": "\n", "\\r": "\r", "\\r\\n": "\r\n"}


def render(option: Any, loader: Any, templar: Any, search_path: List[str], variables: Dict[str, Any]) -> List[Any]:
    """Return each template's path, its output and whether its file is blank, in order."""
    rendered = []
    for item in option if isinstance(option, list) else [option]:
        settings = {"path": item} if isinstance(item, str) else item
        overrides = _overrides(settings)
        path = task_files.find(loader, search_path, "templates", settings["path"])
        if path is None or not os.path.isfile(path):
            raise InputError(
                f"Could not find or access '{settings['path']}'",
                f"The template was looked for in {', '.join(search_path)}, and in their templates directories.",
            )
        directories = [*search_path, loader.get_basedir(), os.path.dirname(path)]
        scope = {
            "searchpath": [
                place for directory in directories for place in (os.path.join(directory, "templates"), directory)
            ],
            "available_variables": {
                "ansible_managed": "Ansible managed",
                **variables,
                "template_path": settings["path"],
                "template_fullpath": path,
            },
        }
        text = _text(loader, path)
        output = _render_text(templar, text, scope, overrides)
        rendered.append({"path": path, "output": output, "blank": not text.strip()})
    return rendered


def _overrides(settings: Any) -> Dict[str, Any]:
    """Check one item of the option, and return its settings for Jinja."""
    forms = "template is a path, a dict with a path, or a list of those."
    if not isinstance(settings, dict):
        raise InputError(
            "Error while reading template file - "
            f"a string or dict for template expected, but got {type(settings)} instead",
            forms,
        )
    if not settings.get("path") or not isinstance(settings["path"], str):
        raise InputError("Please specify path for template.", forms)
    unknown = sorted(str(key) for key in settings if key not in KEYS)
    if unknown:
        raise InputError(f"template has no setting {', '.join(unknown)}.", f"Its settings are {', '.join(KEYS)}.")
    newline = settings.get("newline_sequence") or "\n"
    overrides = {key: settings[key] for key in DELIMITERS if settings.get(key)}
    overrides.update({key: boolean(settings.get(key, default), strict=False) for key, default in SWITCHES.items()})
    overrides["newline_sequence"] = NEWLINES.get(newline, newline)
    if overrides["newline_sequence"] not in NEWLINES.values():
        raise InputError("newline_sequence needs to be one of: \n, \r or \r\n", "Write \\n, \\r or \\r\\n.")
    return overrides


def _text(loader: Any, path: str) -> str:
    """Return a template's source, decrypted and decoded."""
    data = task_files.read(loader, path)
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        hint = f"{path} is not UTF-8 at byte {error.start}. Save it as UTF-8."
        raise InputError("Template source files must be utf-8 encoded", hint) from None


def _render_text(templar: Any, text: str, scope: Dict[str, Any], overrides: Dict[str, Any]) -> Any:
    """Render a template's source with the API that this version of Ansible has."""
    if hasattr(ansible_template, "trust_as_template"):  # ansible-core 2.19 and later
        trusted = ansible_template.trust_as_template(text)
        return templar.copy_with_new_env(**scope).template(trusted, escape_backslashes=False, overrides=overrides)
    if hasattr(templar, "copy_with_new_env"):
        # With jinja2_native, the task's own environment would evaluate the output as Python.
        plain = templar.copy_with_new_env(environment_class=ansible_template.AnsibleEnvironment, **scope)
    else:  # before ansible-core 2.11
        plain = ansible_template.Templar(loader=templar._loader, variables=scope["available_variables"])
        plain.environment.loader.searchpath = scope["searchpath"]
    if not hasattr(ansible_template, "_create_overlay"):  # Without it, do_template applies none of its overrides.
        for name, value in overrides.items():
            setattr(plain.environment, name, value)
        return plain.do_template(text, preserve_trailing_newlines=True, escape_backslashes=False)
    return plain.do_template(text, preserve_trailing_newlines=True, escape_backslashes=False, overrides=overrides)
