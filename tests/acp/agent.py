"""A small ACP agent in front of the CLI. Each argument switches on a fault."""

import json
import os
import subprocess
import sys
import threading
from typing import Any

Json = dict[str, Any]
faults = set(sys.argv[1:])
history: list[Json] = []
announced: set[str] = set()
asked: dict[str, Json] = {}
state: Json = {}
lock = threading.Lock()
FLAGS = "-p --input-format stream-json --output-format stream-json --verbose --include-partial-messages"


def send(**line: Any) -> None:
    print(json.dumps({"jsonrpc": "2.0", **line}), flush=True)


def tell_cli(**line: Any) -> None:
    state["cli"].stdin.write(json.dumps(line) + "\n")
    state["cli"].stdin.flush()


def notify(update: Json) -> None:
    send(method="session/update", params={"sessionId": "other" if "other-session" in faults else "s", "update": update})


def show(kind: str, **fields: Any) -> None:
    history.append({"sessionUpdate": kind, **fields})
    notify(history[-1])


def text(words: str) -> Json:
    return {"type": "text", "text": words}


def announce(call_id: str, name: str, tool_input: Json) -> None:
    if call_id not in announced:
        announced.add(call_id)
        show("tool_call", toolCallId=call_id, title=name, rawInput={} if "no-input" in faults else tool_input)


def ask(line: Json) -> None:
    request, call_id = line["request"], line["request"]["tool_use_id"]
    announce(call_id, request["tool_name"], request["input"])
    asked[line["request_id"]] = request["input"]
    options = [{"optionId": kind, "name": kind, "kind": kind} for kind in ("allow_once", "reject_once")]
    params = {"sessionId": "s", "toolCall": {"toolCallId": call_id}, "options": options}
    send(id=line["request_id"], method="session/request_permission", params=params)


def end_turn(result: Json) -> None:
    prompt = state.pop("prompt")
    if "empty-result" in faults:
        send(id=prompt, result={})
    elif state.pop("is_cancelled", False) and "always-end-turn" not in faults:
        send(id=prompt, result={"stopReason": "cancelled"})
    elif result["is_error"] and "always-end-turn" not in faults:
        reason = "Failed" if "no-reason" in faults else result["result"]
        send(id=prompt, error={"code": -32603, "message": reason})
    else:
        send(id=prompt, result={"stopReason": "end_turn"})


def on_cli(line: Json) -> None:
    match line:
        case {"type": "assistant", "message": {"content": [{"text": words}]}} if "whole-texts" in faults:
            show("agent_message_chunk", content=text(words))
        case {"event": {"delta": {"text": words}}} if "whole-texts" not in faults:
            show("agent_message_chunk", content=text(words))
            if "empty-chunks" in faults:
                show("agent_message_chunk", content=text(""))
        case {"type": "assistant", "message": message}:
            for call in (part for part in message["content"] if part["type"] == "tool_use"):
                announce(call["id"], call["name"], call["input"])
            used = sum(count or 0 for key, count in message["usage"].items() if key.endswith("input_tokens"))
            if "double-context" in faults:
                notify({"sessionUpdate": "usage_update", "used": 2 * used + 5000, "size": 200_000})
        case {"type": "user", "message": {"content": [{"tool_use_id": call_id} as result]}}:
            has_failed = result.get("is_error") and "never-fails" not in faults
            show("tool_call_update", toolCallId=call_id, status="failed" if has_failed else "completed")
            if "stray-update" in faults:
                notify({"sessionUpdate": "tool_call_update", "toolCallId": call_id + "-1"})
        case {"type": "control_request"}:
            ask(line)
        case {"type": "result"}:
            end_turn(line)


def read_cli() -> None:
    for line in state["cli"].stdout:
        with lock:
            on_cli(json.loads(line))


def on_editor(line: Json) -> None:
    match line:
        case {"method": "initialize"}:
            send(id=line["id"], result={"protocolVersion": 1, "agentCapabilities": {"loadSession": True}})
        case {"method": "session/new"}:
            argv = [os.environ["CONFORM_CLI"], *FLAGS.split(), "--permission-prompt-tool", "stdio"]
            state["cli"] = subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8")
            threading.Thread(target=read_cli).start()
            send(id=line["id"], result={"sessionId": "s"})
        case {"method": "session/load"}:
            for update in history[1:] if "forgets-prompt" in faults else history:
                notify(update)
            send(id=line["id"], result={})
        case {"method": "session/prompt", "params": {"prompt": prompt}}:
            state["prompt"] = line["id"]
            history.append({"sessionUpdate": "user_message_chunk", "content": prompt[0]})
            tell_cli(type="user", message={"role": "user", "content": prompt})
        case {"method": "session/cancel"}:
            state["is_cancelled"] = True
            tell_cli(type="control_request", request_id=f"stop-{len(history)}", request={"subtype": "interrupt"})
        case {"id": request_id, "result": {"outcome": {"optionId": option}}}:
            allow = {"behavior": "allow", "updatedInput": asked[request_id]}
            answer = allow if option == "allow_once" else {"behavior": "deny", "message": "Denied."}
            response = {"subtype": "success", "request_id": request_id, "response": answer}
            tell_cli(type="control_response", response=response)


for editor_line in sys.stdin:
    with lock:
        on_editor(json.loads(editor_line))
if "cli" in state:
    state["cli"].stdin.close()
