"""The options of the connection plugins, which differ only in the word that their names start with."""

import json
from typing import Any, Dict

# The ending of the option's name, its description, and the endings of its variables and environment variables.
_TEXT_OPTIONS = (
    ("pod", "The pod. By default, the host's address or name.", "pod", "POD"),
    ("container", "The container. By default, the pod's default one, or else its first.", "container", "CONTAINER"),
    ("namespace", "The pod's namespace. By default, the context's, or else C(default).", "namespace", "NAMESPACE"),
    ("extra_args", "Global flags of kubectl, such as C(--as). They outrank other options.", "extra_args", "EXTRA_ARGS"),
    ("kubeconfig", "A kubeconfig's path, or its content as a dict.", "kubeconfig config", "KUBECONFIG"),
    ("context", "The kubeconfig's context. By default, its current one.", "context", "CONTEXT"),
    ("host", "The API server's URL.", "host server", "HOST SERVER"),
    ("token", "A bearer token.", "token api_key", "TOKEN API_KEY"),
    ("username", "The user name for basic authentication.", "username user", "USERNAME"),
    ("password", "The password for basic authentication.", "password", "PASSWORD"),
    ("client_cert", "The path of a client certificate.", "cert_file client_cert", "CERT_FILE"),
    ("client_key", "The path of the client certificate's key.", "key_file client_key", "KEY_FILE"),
    ("ca_cert", "The path of the CA certificate that vouches for the server.", "ssl_ca_cert ca_cert", "SSL_CA_CERT"),
    ("validate_certs", "Whether to check the server's certificate.", "verify_ssl validate_certs", "VERIFY_SSL"),
)
_UNPREFIXED = ("client_cert", "client_key", "ca_cert", "validate_certs")


def _fragment(*spellings: str) -> str:
    """The last spelling names the options, and its variables outrank the others'."""
    own = spellings[-1]

    def variables(endings: str) -> Any:
        return [{"name": f"ansible_{spelling}_{ending}"} for spelling in spellings for ending in endings.split()]

    options: Dict[str, Any] = {
        f"{own}_local_env_vars": {
            "description": "Environment variables on the controller, for proxies and credential plugins.",
            "type": "dict",
            "default": {},
            "vars": variables("local_env_vars"),
        },
        f"{own}_debug_image": {
            "description": [
                "An image such as V(python:3-slim), from which a container borrows Python and a shell if it has none.",
                "It is added to the pod as an ephemeral container, which stays until the pod is deleted.",
            ],
            "type": "str",
            "default": "",
            "vars": variables("debug_image"),
            "version_added": "0.3.0",
        },
        f"{own}_stream_lifetime": {
            "description": [
                "For how many seconds one exec may be used for further commands.",
                "Permissions are checked only when an exec starts. With V(0), each command has an exec of its own.",
            ],
            "type": "int",
            "default": 60,
            "env": [{"name": "KUBEPLAY_STREAM_LIFETIME"}],
            "vars": variables("stream_lifetime"),
            "version_added": "0.3.0",
        },
        "pipelining": {
            "description": "Send a module on its command's input, in one exec.",
            "type": "bool",
            "default": True,
            "env": [{"name": "ANSIBLE_PIPELINING"}],
            "ini": [{"section": section, "key": "pipelining"} for section in ("defaults", "connection")],
            "vars": [{"name": "ansible_pipelining"}],
        },
    }
    for name, description, endings, environment in _TEXT_OPTIONS:
        if own == "oc" and name in ("username", "password"):
            continue
        option = {
            "description": description,
            "type": "raw" if name == "kubeconfig" else "str",
            "vars": variables(endings),
            "env": [{"name": f"K8S_AUTH_{ending}"} for ending in environment.split()],
        }
        if name != "token":
            option["default"] = ""
        if name in _UNPREFIXED:
            option["aliases"] = [f"{own}_{endings.split()[0]}"]
        options[name if name in _UNPREFIXED else f"{own}_{name}"] = option
    return json.dumps({"options": options})


class ModuleDocFragment:
    KUBECTL = _fragment("kubectl")
    OC = _fragment("oc")
    KUBERNETES = _fragment("kubectl", "kubernetes")
