"""The wheel's helpers, in a project that has recorded captures/text.jsonl."""

import json
import subprocess
import sys
import typing
from pathlib import Path

import claude_conform
import pytest
from claude_conform import Play, play

pytest_plugins = ["pytester"]

CAPTURE = Path("captures/text.jsonl").resolve()


def ask(cli: str, prompt: str) -> str:
    command = [cli, "-p", prompt, "--output-format", "stream-json", "--verbose"]
    return subprocess.run(command, input="", capture_output=True, encoding="utf-8", check=False).stdout


def test_the_fixture_plays(conform_play: Play) -> None:
    assert '"type":"result"' in ask(conform_play(CAPTURE, faults=["split"], seed=0, timeout=60), "Greet me.")
    assert '"type":"result"' in ask(conform_play(CAPTURE, lenient=True, pace=True), "Other words.")


def test_the_fixture_fails_a_test_whose_client_never_ran(pytester: pytest.Pytester) -> None:
    pytester.makepyfile(f"def test_idle(conform_play): conform_play({str(CAPTURE)!r})")
    result = pytester.runpytest()
    result.assert_outcomes(passed=1, errors=1)
    assert "did not keep to the capture" in str(result.stdout)


def test_a_departure_is_raised_and_the_stand_in_removed() -> None:
    with pytest.raises(AssertionError, match="did not keep to the capture"), play(CAPTURE) as cli:
        ask(cli, "Other words.")
    assert not Path(cli).parent.exists()


def test_a_failure_of_the_test_is_kept(capsys: pytest.CaptureFixture[str]) -> None:
    with pytest.raises(ZeroDivisionError), play(CAPTURE) as cli:
        assert 1 / len(ask(cli, "Other words.") * 0)
    assert "did not keep to the capture" in capsys.readouterr().err


def test_a_missing_capture_is_named() -> None:
    with pytest.raises(RuntimeError, match="-none.jsonl: no such file"), play("-none.jsonl"):
        pass


def drive(methods: str, *actions: object) -> subprocess.CompletedProcess[str]:
    program = f"from claude_conform import *\nclass Mine(Driver):\n{methods}\nserve(Mine())"
    lines = "".join(json.dumps(action) + "\n" for action in actions)
    return subprocess.run([sys.executable, "-c", program], input=lines, capture_output=True, text=True, check=False)


def test_a_plain_driver_says_what_it_can_do() -> None:
    methods = " def interrupt(self): print('stop')\n def view(self): return {}\n def close(self): 1 / 0"
    actions = [{"type": kind, "id": 7} for kind in ["hello", "interrupt", "new", "view", "close"]]
    ran = drive(methods, *actions)
    greeting = {"version": 1, "shows": ["text"], "lacks": [], "can": ["interrupt"]}
    assert [json.loads(line) for line in ran.stdout.splitlines()] == [greeting, {"id": 7, "view": {}}]
    assert (ran.returncode, ran.stderr) == (0, "stop\n")


def test_a_driver_is_given_the_persons_choices() -> None:
    names = ["configure", "open", "prompt_with", "answer", "set_model", "set_mode"]
    methods = [f" def {name}(self, *args): print('{name}', *args)" for name in names]
    methods += [" takes_options, always_allows = ['model'], True"]
    methods += [" async def interrupt(self): await __import__('asyncio').Future()"]
    ran = drive(
        "\n".join(methods),
        {"type": "hello"},
        {"type": "open", "cli": "c", "cwd": "d", "options": {"model": "haiku"}},
        {"type": "prompt", "text": "Hi.", "attachments": ["a.png"]},
        {"type": "answer", "call": "t", "allow": True, "always": True},
        {"type": "interrupt"},
        {"type": "set-model", "model": "opus"},
        {"type": "set-mode", "mode": "plan"},
    )
    greeting = json.loads(ran.stdout)
    assert greeting["can"] == ["answer", "interrupt", "set-model", "set-mode", "attach", "always-allow"]
    assert greeting["options"] == ["model"]
    assert ran.stderr.splitlines() == [
        "configure {'model': 'haiku'}",
        "open c d",
        "prompt_with Hi. ['a.png']",
        "answer t Decision(allow=True, message=None, answers=None, always=True)",
        "set_model opus",
        "set_mode plan",
    ]


def test_an_error_in_a_turn_ends_the_driver() -> None:
    ran = drive(" async def prompt(self, text): 1 / 0", {"type": "prompt", "text": "Hi."})
    assert ran.returncode == 1 and "ZeroDivisionError" in ran.stderr


def test_the_types_have_what_the_schema_has() -> None:
    command = [sys.executable, "-m", "claude_conform", "schema", "driver"]
    schemas = json.loads(subprocess.check_output(command))["definitions"]
    for name in ["View", "Block"]:
        assert set(typing.get_type_hints(getattr(claude_conform, name))) == set(schemas[name]["properties"])
    for name in ["Shows", "Lacks"]:
        assert set(typing.get_args(getattr(claude_conform, name))) == {it["const"] for it in schemas[name]["oneOf"]}
