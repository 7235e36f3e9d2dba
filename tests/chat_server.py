"""A stand-in on loopback for a server with OpenAI's chat API. Its replies are model-written."""

import json
import re
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

PROSE = "Mira rowed out at low tide. She found a brass key."
PLANS = {
    "keyword": "low tide; brass key",
    "summary": "Mira finds a key.",
    "srl": "rowed | ent0\nfound | ent0 | brass key",
}


class Response(NamedTuple):
    status: int
    body: object
    headers: tuple = ()


def completion(content, finish="stop", **message):
    message |= {"role": "assistant", "content": content}
    return Response(200, {"choices": [{"index": 0, "finish_reason": finish, "message": message}]})


def failure(status, message, headers=(), **fields):
    return Response(status, {"error": {"message": message, **fields}}, headers)


def obliging(body):
    """What a good model would say. It ends an interleaved story at the second paragraph."""
    asked = body["messages"][-1]["content"]
    if "Write the plan" in asked:
        return PLANS["summary" if "sum up" in body["messages"][0]["content"] else "keyword"]
    text = re.sub("Mira|She", "ent0", PROSE) if "placeholders" in asked else PROSE
    return text + "\n\nThe end." * ("write paragraph 2" in asked)


class ChatServer(ThreadingHTTPServer):
    """Gives its `queued` replies, then `answer` of each body. Each is a text or a Response."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.queued, self.answer = [], obliging
        self.bodies, self.keys = [], []

    def asked(self, number=-1):
        return [message["content"] for message in self.bodies[number]["messages"]]

    def handle_error(self, request, address):
        """A client that has timed out is gone when its reply is sent."""


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server, body = self.server, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server.bodies.append(body)
        server.keys.append(self.headers["Authorization"])
        reply = server.queued.pop(0) if server.queued else server.answer(body)
        status, content, headers = completion(reply) if isinstance(reply, str) else reply
        data = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        usual = {"Content-Type": "application/json", "Content-Length": len(data)}
        for header in (usual | {"retry-after-ms": 1} | dict(headers)).items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *arguments):
        pass
