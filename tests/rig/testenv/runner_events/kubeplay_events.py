"""An ansible-runner plugin that posts each event to the operator's socket, as the one in its image does."""

import http.client
import json
import socket
from typing import Any, Dict


def event_handler(config: Any, event: Dict[str, Any]) -> None:
    connection = http.client.HTTPConnection("localhost")
    with socket.socket(socket.AF_UNIX) as connection.sock:
        connection.sock.connect(config.settings["runner_http_url"])
        headers = {"Content-Type": "application/json"}
        connection.request("POST", config.settings["runner_http_path"], json.dumps(event), headers)
        connection.getresponse().read()


status_handler = event_handler
