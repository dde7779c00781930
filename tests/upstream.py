"""A stand-in for the LLM behind a guard, which streams as OpenAI does when it is asked to."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

USAGE = {"prompt_tokens": 9, "completion_tokens": 4, "total_tokens": 13}
CALL = {"id": "call_1", "type": "function", "function": {"name": "fee", "arguments": '{"age": 9}'}}


def choice(content, finish_reason="stop", *, logprobs=None, **message):
    tokens = [{"token": "x", "logprob": value, "top_logprobs": []} for value in logprobs or ()]
    return {
        "message": {"role": "assistant", "content": content, **message},
        "finish_reason": finish_reason,
        "logprobs": {"content": tokens} if tokens else None,
    }


def completion(*choices):
    numbered = [each | {"index": index} for index, each in enumerate(choices)]
    head = {"id": "chatcmpl-1", "object": "chat.completion", "created": 1, "model": "small-1"}
    return head | {"choices": numbered, "usage": USAGE}


def chunks_of(whole, *, usage=False):
    head = {name: whole[name] for name in ("id", "created", "model")}
    head["object"] = "chat.completion.chunk"
    for each in whole["choices"]:
        message = each["message"]
        text, deltas = message["content"] or "", [{"role": "assistant"}]
        deltas += [{"content": text[at : at + 5]} for at in range(0, len(text), 5)]
        for index, call in enumerate(message.get("tool_calls", [])):
            opening = call | {"index": index, "function": call["function"] | {"arguments": ""}}
            pieces = [
                {"index": index, "function": {"arguments": c}}
                for c in call["function"]["arguments"]
            ]
            deltas += [{"tool_calls": [piece]} for piece in (opening, *pieces)]
        parts = [{"delta": delta, "finish_reason": None} for delta in deltas]
        parts[-1]["logprobs"] = each["logprobs"]
        parts.append({"delta": {}, "finish_reason": each["finish_reason"]})
        yield from (head | {"choices": [part | {"index": each["index"]}]} for part in parts)
    if usage:
        yield head | {"choices": [], "usage": whole["usage"]}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append((self.path, self.headers, None))
        self.send(200, json.dumps({"data": [{"id": "org/small-1", "object": "model"}]}))

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.path, self.headers, body))
        self.server.before_reply()
        reply = self.server.reply
        if isinstance(reply, tuple):
            return self.send(*reply)
        if not body.get("stream"):
            return self.send(200, json.dumps(reply))
        self.send(200, ": waiting\r\n\r\n", {"Content-Type": "text/event-stream"})
        for chunk in chunks_of(reply, usage="stream_options" in body):
            if any(part["finish_reason"] for part in chunk["choices"]):
                self.server.before_finish()
            self.wfile.write(f"data: {json.dumps(chunk, ensure_ascii=False)}\r\n\r\n".encode())
        return self.wfile.write(b"data: [DONE]\n\n")

    def send(self, status, text, headers=None):
        with suppress(ConnectionError):
            self.send_response(status)
            for header in (headers or {}).items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(text.encode())

    def log_message(self, *arguments):
        pass


class Upstream(ThreadingHTTPServer):
    """Gives its `reply`: a completion, or a status, a text and headers."""

    request_queue_size = 256

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests = []
        self.before_reply = self.before_finish = lambda: None

    def says(self, *arguments, **options):
        self.reply = completion(choice(*arguments, **options))


@contextmanager
def upstream_llm():
    with Upstream() as fake:
        threading.Thread(target=fake.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield fake
        finally:
            fake.shutdown()
