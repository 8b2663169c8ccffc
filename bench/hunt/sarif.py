"""A hunt's findings as SARIF 2.1.0, which CI services show beside the source."""

from __future__ import annotations

import json
import os
import re
from typing import Any
from urllib.parse import quote

from bench.hunt.folder import Key, State, key
from bench.hunt.samples import digest
from memsight import __version__
from memsight.explain import findings
from memsight.explain.findings import Bug, Loss


def render(state: State, baseline: set[Key], has_explored: bool) -> str:
    """Bugs are its results. Losses are notifications, since they are the tool's and not the program's."""
    rules = [{"id": kind} for kind in sorted({bug["kind"] for bug in state.bugs})]
    notifications = [_notification(loss) for loss in state.losses]
    run = {
        "tool": {"driver": {"name": "memsight hunt", "version": __version__, "rules": rules}},
        "invocations": [{"executionSuccessful": has_explored, "toolExecutionNotifications": notifications}],
        "results": [_result(bug, baseline) for bug in state.bugs],
    }
    return json.dumps({"version": "2.1.0", "runs": [run]}, indent=1) + "\n"


def _message(text: str) -> dict[str, str]:
    """Brackets would make a link, and braces a placeholder."""
    return {"text": re.sub(r"[{}]", r"\g<0>\g<0>", re.sub(r"[][\\]", r"\\\g<0>", text))}


def _location(file: str, line: int, function: str = "") -> dict[str, Any]:
    location: dict[str, Any] = {"logicalLocations": [{"name": function}]} if function else {}
    if file:
        uri = ("file://" if os.path.isabs(file) else "") + quote(os.fsencode(os.path.normpath(file)))
        region = {"region": {"startLine": line}} if line else {}
        location["physicalLocation"] = {"artifactLocation": {"uri": uri}, **region}
    return location


def _result(bug: Bug, baseline: set[Key]) -> dict[str, Any]:
    frames = [_location(str(each["file"]), int(each["line"]), str(each["function"])) for each in bug["stack"]]
    return {
        "ruleId": bug["kind"],
        "level": "error",
        "message": _message(bug["message"]),
        "locations": [_location(bug["file"], bug["line"], bug["function"])],
        "stacks": [{"frames": [{"location": frame} for frame in frames]}],
        "baselineState": "unchanged" if key(bug) in baseline else "new",
        "partialFingerprints": {"kindFunctionFile/v1": digest(json.dumps(key(bug)).encode())},
        "properties": {"test": bug["test"], "input": bug["input"], "seconds": bug["seconds"]},
    }


def _notification(loss: Loss) -> dict[str, Any]:
    return {
        "level": "warning",
        "message": _message(f"{findings.describe_loss(loss)}: {loss['remedy']}"),
        "locations": [_location(loss["file"], loss["line"])] if loss["file"] else [],
    }
