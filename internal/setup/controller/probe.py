"""Prints the version and settings of this Python's Ansible as JSON.

It also runs on Python 2, so that the doctor can report such an interpreter as too old.
"""

import sys

# `python -c` would import from the working directory, which Ansible doesn't.
sys.path[:] = [path for path in sys.path if path]

import json  # noqa: E402
import os  # noqa: E402

from ansible import constants, release  # noqa: E402

scanned = getattr(constants, "COLLECTIONS_SCAN_SYS_PATH", not release.__version__.startswith("2.9."))
found = {
    "version": release.__version__,
    "python": sys.executable,
    "python_version": ".".join(str(part) for part in sys.version_info[:3]),
    "library": os.path.dirname(release.__file__),
    "config_file": constants.CONFIG_FILE,
    "collections_paths": constants.COLLECTIONS_PATHS,
    "python_paths": [path for path in sys.path if scanned and os.path.isdir(path + "/ansible_collections")],
    "action_plugins": constants.DEFAULT_ACTION_PLUGIN_PATH,
    "connection_plugins": constants.DEFAULT_CONNECTION_PLUGIN_PATH,
    "filter_plugins": constants.DEFAULT_FILTER_PLUGIN_PATH,
    "inventory_plugins": constants.DEFAULT_INVENTORY_PLUGIN_PATH,
    "lookup_plugins": constants.DEFAULT_LOOKUP_PLUGIN_PATH,
}
sys.stdout.write("\n" + json.dumps(found))
