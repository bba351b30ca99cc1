"""Answers each HTTP request with a description of it."""

import json
import socket
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

REDIRECTS = {
    "/moved": "/here",
    "/away": "http://elsewhere.test/",
    "/loop": "/loop",
    "/escaped": "a%2Fb|c?d=%2F",
    "/malformed": "/100%",
}


class Echo(BaseHTTPRequestHandler):
    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        seen = {"pod": socket.gethostname(), "method": self.command, "path": self.path, "body": body}
        text = json.dumps({**seen, "headers": dict(self.headers)}).encode()
        if self.path == "/mirror":
            text = body.encode()
        if self.path == "/slow":
            time.sleep(30)
        self.send_response(302 if self.path in REDIRECTS else 418 if self.path == "/teapot" else 200)
        self.send_header("Location", REDIRECTS.get(self.path, ""))
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(text) + (self.path == "/short")))
        self.send_header("Failed" if "Authorization" in self.headers else "Fine", "yes")
        self.end_headers()
        self.wfile.write(text)


for method in ("GET", "POST", "PUT"):
    setattr(Echo, "do_" + method, Echo.answer)
ThreadingHTTPServer(("", 8000), Echo).serve_forever()
