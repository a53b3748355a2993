"""Checks messages against ACP's published schema, which scripts/acp-schema installs.

Under a bare ``pytest`` the official Python SDK's models stand in. They come from the same schema, but forgive more.
"""

import functools
import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jsonschema

from support.acp_editor import AcpEditor

PARAMS = {
    "session/update": "SessionNotification",
    "session/request_permission": "RequestPermissionRequest",
    "fs/read_text_file": "ReadTextFileRequest",
    "fs/write_text_file": "WriteTextFileRequest",
    "elicitation/create": "CreateElicitationRequest",
    "elicitation/complete": "CompleteElicitationNotification",
    "$/cancel_request": "CancelRequestNotification",
}
RESULTS = {
    "initialize": "InitializeResponse",
    "authenticate": "AuthenticateResponse",
    "session/new": "NewSessionResponse",
    "session/load": "LoadSessionResponse",
    "session/resume": "ResumeSessionResponse",
    "session/list": "ListSessionsResponse",
    "session/close": "CloseSessionResponse",
    "session/delete": "DeleteSessionResponse",
    "session/prompt": "PromptResponse",
    "session/set_mode": "SetSessionModeResponse",
    "session/set_config_option": "SetSessionConfigOptionResponse",
}


@functools.cache
def validator(definition: str) -> Callable[[Any], Any]:
    if path := os.environ.get("THREADHOST_TEST_ACP_SCHEMA"):
        schema = {"$defs": json.loads(Path(path).read_text())["$defs"], "$ref": f"#/$defs/{definition}"}
        return jsonschema.Draft202012Validator(schema).validate
    import acp.schema
    import pydantic

    return pydantic.TypeAdapter(getattr(acp.schema, definition)).validate_python


def check_update(update: Any) -> None:
    validator("SessionNotification")({"sessionId": "s", "update": update})


def check_conversation(editor: AcpEditor) -> None:
    """Everything that the host has sent to this editor."""
    for message in map(json.loads, list(editor.lines)):
        assert message["jsonrpc"] == "2.0"
        if "method" in message:
            validator(PARAMS[message["method"]])(message["params"])
        elif "error" in message:
            validator("Error")(message["error"])
        else:
            validator(RESULTS[editor.methods[message["id"]]])(message["result"])
