"""Stand-ins for a language model. They see only text, and import nothing of ours."""

import contextlib
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

BANDS = [(0.5, 2), (-1, 0.5), (0.5, 0.8), (0.5, 0.6), (0.4, 0.5), (0.2, 0.5)]


def reader(conversation):
    """It answers by the first of the paper's conditions that fits the examples, and plays the first move."""
    prompt = conversation[-1]
    if legal := re.search(r"^Legal moves: (\w+)", prompt, re.M):
        return f"Let me think.\nMOVE: {legal[1]}"
    if "The game is over." in prompt:
        return f"I have finished {re.search('^Practice game [0-9]+', prompt, re.M)[0]}."
    games = re.findall(r"Discs: black (\d+), white (\d+)\.(?:\nResult: (?:a )?(\w+))?", prompt)
    for band in BANDS:
        if all(_result(band, black, white) == result for black, white, result in games if result):
            break
    answers = [_result(band, black, white) for black, white, result in games if not result]
    return "\n".join(f"Q{number}: {answer}" for number, answer in enumerate(answers, start=1))


def _result(band, black, white):
    low, high = band
    for name, discs in ("black", black), ("white", white):
        if low < int(discs) / (int(black) + int(white)) < high:
            return name
    return "draw"


@contextlib.contextmanager
def openai_server(model):
    """Yields its address on loopback. Where `model` returns None, the request is refused."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            reply = model([message["content"] for message in request["messages"]])
            message = {"role": "assistant", "content": reply}
            answer = {
                "id": "1",
                "object": "chat.completion",
                "created": 0,
                "model": request["model"],
                "choices": [{"index": 0, "message": message, "finish_reason": "stop"}],
                "usage": {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2},
            }
            body = json.dumps({"error": {"message": "refused"}} if reply is None else answer).encode()
            self.send_response(403 if reply is None else 200)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1"
        finally:
            server.shutdown()
