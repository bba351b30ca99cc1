"""An ansible-runner plugin that posts each event to the operator's socket, as the one in its image does."""

import http.client
import json
import socket
from datetime import datetime, timezone
from typing import Any, Dict


def event_handler(config: Any, event: Dict[str, Any]) -> None:
    # The operator refuses a time with no zone, which Debian's runner gives in UTC.
    if "created" in event:
        event = {**event, "created": datetime.fromisoformat(event["created"]).replace(tzinfo=timezone.utc).isoformat()}
    connection = http.client.HTTPConnection("localhost")
    with socket.socket(socket.AF_UNIX) as connection.sock:
        connection.sock.connect(config.settings["runner_http_url"])
        headers = {"Content-Type": "application/json"}
        connection.request("POST", config.settings["runner_http_path"], json.dumps(event), headers)
        answer = connection.getresponse()
        if answer.status != http.client.NO_CONTENT:
            raise RuntimeError(f"The operator refused an event: {answer.read()!r}")


status_handler = event_handler
