"""A model server on loopback that answers from a script, in the four protocols that coding agents speak."""

import json
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Json = dict[str, Any]


@dataclass
class Turn:
    """One request from an agent."""

    body: Json
    # The names of the tools on offer. Side requests, as for a session's title, offer none.
    tools: list[str]
    # What each tool call so far has returned.
    results: list[str]


@dataclass
class Call:
    """A tool call. Text for input makes it a free-form one, as patch tools take."""

    tool: str
    input: Json | str


Reply = str | Call
Script = Callable[[Turn], Reply]


class Anthropic:
    @staticmethod
    def read(body: Json) -> Turn:
        contents = [message["content"] for message in body["messages"]]
        blocks = [block for content in contents if isinstance(content, list) for block in content]
        results = [json.dumps(block.get("content")) for block in blocks if block["type"] == "tool_result"]
        return Turn(body, [tool["name"] for tool in body.get("tools", [])], results)

    @staticmethod
    def whole(reply: Reply, name: str) -> Json:
        if isinstance(reply, Call):
            block, reason = {"type": "tool_use", "id": name, "name": reply.tool, "input": reply.input}, "tool_use"
        else:
            block, reason = {"type": "text", "text": reply}, "end_turn"
        message = {"id": name, "type": "message", "role": "assistant", "model": "scripted"}
        return {**message, "content": [block], "stop_reason": reason, "usage": {"input_tokens": 1, "output_tokens": 1}}

    @staticmethod
    def events(whole: Json) -> list[Json]:
        block = whole["content"][0]
        if block["type"] == "text":
            start, delta = {**block, "text": ""}, {"type": "text_delta", "text": block["text"]}
        else:
            start = {**block, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        return [
            {"type": "message_start", "message": {**whole, "content": [], "stop_reason": None}},
            {"type": "content_block_start", "index": 0, "content_block": start},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": {"stop_reason": whole["stop_reason"]}, "usage": whole["usage"]},
            {"type": "message_stop"},
        ]


class Responses:
    @staticmethod
    def read(body: Json) -> Turn:
        results = [json.dumps(item["output"]) for item in body["input"] if item.get("type", "").endswith("_output")]
        return Turn(body, [tool.get("name", tool["type"]) for tool in body.get("tools", [])], results)

    @staticmethod
    def whole(reply: Reply, name: str) -> Json:
        item: Json
        if isinstance(reply, str):
            text = {"type": "output_text", "text": reply, "annotations": []}
            item = {"type": "message", "role": "assistant", "content": [text]}
        elif isinstance(reply.input, str):
            item = {"type": "custom_tool_call", "call_id": name, "name": reply.tool, "input": reply.input}
        else:
            item = {"type": "function_call", "call_id": name, "name": reply.tool, "arguments": json.dumps(reply.input)}
        response = {"id": name, "object": "response", "created_at": 0, "model": "scripted", "status": "completed"}
        usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
        return {**response, "output": [{**item, "id": name, "status": "completed"}], "usage": usage}

    @staticmethod
    def events(whole: Json) -> list[Json]:
        item = {"output_index": 0, "item": whole["output"][0]}
        return [
            {"type": "response.created", "response": {**whole, "status": "in_progress", "output": []}},
            {"type": "response.output_item.added", **item},
            {"type": "response.output_item.done", **item},
            {"type": "response.completed", "response": whole},
        ]


class Chat:
    @staticmethod
    def read(body: Json) -> Turn:
        results = [json.dumps(message["content"]) for message in body["messages"] if message["role"] == "tool"]
        return Turn(body, [tool[tool["type"]]["name"] for tool in body.get("tools", [])], results)

    @staticmethod
    def whole(reply: Reply, name: str) -> Json:
        choice: Json
        if isinstance(reply, Call):
            function = {"name": reply.tool, "arguments": json.dumps(reply.input)}
            calls = [{"index": 0, "id": name, "type": "function", "function": function}]
            choice = {"message": {"role": "assistant", "tool_calls": calls}, "finish_reason": "tool_calls"}
        else:
            choice = {"message": {"role": "assistant", "content": reply}, "finish_reason": "stop"}
        completion = {"id": name, "object": "chat.completion", "created": 0, "model": "scripted"}
        usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
        return {**completion, "choices": [{"index": 0, **choice}], "usage": usage}

    @staticmethod
    def events(whole: Json) -> list[Json]:
        choice = whole["choices"][0]
        delta = {"index": 0, "delta": choice["message"], "finish_reason": choice["finish_reason"]}
        return [{**whole, "object": "chat.completion.chunk", "choices": [delta]}]


class Gemini:
    @staticmethod
    def read(body: Json) -> Turn:
        parts = [part for content in body["contents"] for part in content["parts"]]
        results = [json.dumps(part["functionResponse"]["response"]) for part in parts if "functionResponse" in part]
        tools = [tool["name"] for group in body.get("tools", []) for tool in group.get("functionDeclarations", [])]
        return Turn(body, tools, results)

    @staticmethod
    def whole(reply: Reply, name: str) -> Json:
        part: Json
        if isinstance(reply, Call):
            part = {"functionCall": {"id": name, "name": reply.tool, "args": reply.input}}
        else:
            part = {"text": reply}
        usage = {"promptTokenCount": 1, "candidatesTokenCount": 1, "totalTokenCount": 2}
        candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
        return {"candidates": [candidate], "usageMetadata": usage}

    @staticmethod
    def events(whole: Json) -> list[Json]:
        return [whole]


# By the end of the request's path.
PROTOCOLS: dict[str, type[Anthropic | Responses | Chat | Gemini]] = {
    "/messages": Anthropic,
    "/responses": Responses,
    "/chat/completions": Chat,
    ":generateContent": Gemini,
    ":streamGenerateContent": Gemini,
}


def server_sent(event: Json) -> str:
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"


@contextmanager
def serve(script: Script) -> Iterator[str]:
    """Serves until the block ends, and gives the server's address."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            raw, path = self.rfile.read(int(self.headers["Content-Length"])), self.path.split("?")[0]
            protocol = next((protocol for end, protocol in PROTOCOLS.items() if path.endswith(end)), None)
            if protocol is None:
                self.send_error(404)
                return
            turn = protocol.read(json.loads(raw))
            whole = protocol.whole(script(turn), f"call_{len(turn.results)}")
            if turn.body.get("stream") or path.endswith(":streamGenerateContent"):
                self.answer("text/event-stream", "".join(map(server_sent, protocol.events(whole))))
            else:
                self.answer("application/json", json.dumps(whole))

        def answer(self, kind: str, text: str) -> None:
            self.send_response(200)
            self.send_header("Content-Type", kind)
            self.send_header("Content-Length", str(len(text.encode())))
            self.end_headers()
            self.wfile.write(text.encode())

        def log_message(self, format: str, *args: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
