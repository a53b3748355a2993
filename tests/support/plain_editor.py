"""An editor with no threadhost plugin, on pytest-lsp's client, which checks what it is sent against LSP's types."""

import asyncio
from collections.abc import Callable
from typing import Any, TypeVar, Union

from cattrs import Converter
from lsprotocol import types
from pytest_lsp import make_test_lsp_client

from support.host import Host
from support.scripts import script
from support.waiting import PATIENCE

T = TypeVar("T")


async def eventually(condition: Callable[[], T], what: str) -> T:
    """As `until`, but the client goes on reading meanwhile."""
    deadline = asyncio.get_running_loop().time() + PATIENCE
    while not (value := condition()):
        assert asyncio.get_running_loop().time() < deadline, f"gave up waiting for {what}"
        await asyncio.sleep(0.005)
    return value


def span(line: int, character: int, end_line: int, end_character: int) -> types.Range:
    return types.Range(types.Position(line, character), types.Position(end_line, end_character))


def _read_actions_with_commands(converter: Converter) -> None:
    """lsprotocol takes a CodeAction that holds a command for a bare Command."""

    def structure(value: dict[str, Any], _: Any) -> Any:
        return converter.structure(value, types.Command if isinstance(value.get("command"), str) else types.CodeAction)

    converter.register_structure_hook(Union[types.Command, types.CodeAction], structure)  # noqa: UP007


class PlainEditor:
    """Each of ``dialogs`` is a message with buttons and the future of its answer, which a withdrawal cancels."""

    def __init__(self, host: Host) -> None:
        self.host, self.file = host, host.workspace / "a.txt"
        self.client = make_test_lsp_client()
        _read_actions_with_commands(self.client.protocol._converter)
        self.dialogs: list[tuple[types.ShowMessageRequestParams, asyncio.Future]] = []
        self.answers: list[types.ShowMessageRequestParams] = []  # these have only Close, which is pressed at once

        @self.client.feature(types.WINDOW_SHOW_MESSAGE_REQUEST)
        async def show(params: types.ShowMessageRequestParams) -> types.MessageActionItem | None:
            if [action.title for action in params.actions] == ["Close"]:
                self.answers.append(params)
                return params.actions[0]
            self.dialogs.append((params, answer := asyncio.get_running_loop().create_future()))
            return await answer

    async def open(self, capabilities: types.ClientCapabilities, **options: Any) -> None:
        self.host.expect_client()
        await self.client.start_io(self.host.program, "lsp", env=self.host.env, cwd=self.host.workspace)
        hello = types.InitializeParams(
            capabilities=capabilities,
            client_info=types.ClientInfo("Zed"),
            root_uri=self.host.workspace.as_uri(),
            initialization_options=options,
        )
        self.server = (await self.client.initialize_session(hello)).capabilities

    async def close(self) -> None:
        await self.client.shutdown_session()
        await self.client.stop()
        assert self.client.error is None

    async def call(self, method: str, **params: Any) -> Any:
        """The reply also shows that everything sent before it has been read."""
        return await self.client.protocol.send_request_async(f"threadhost/{method}", params)

    @property
    def progress(self) -> list[Any]:
        return [report for reports in self.client.progress_reports.values() for report in reports]

    async def progress_ends(self) -> None:
        await eventually(lambda: self.progress and self.progress[-1].kind == "end", "the end of the progress")

    async def dialog(self, number: int = 0) -> tuple[types.ShowMessageRequestParams, asyncio.Future]:
        return (await eventually(lambda: self.dialogs[number:], f"message {number}"))[0]

    async def press(self, title: str | None, number: int = 0) -> None:
        (await self.dialog(number))[1].set_result(title and types.MessageActionItem(title))

    def edit(self, text: str, saved: bool = True) -> None:
        self.file.write_text(text if saved else "")
        document = types.TextDocumentItem(self.file.as_uri(), "plaintext", 1, text)
        self.client.text_document_did_open(types.DidOpenTextDocumentParams(document))

    async def actions(self, where: types.Range | None = None, **context: Any) -> list[Any]:
        params = types.CodeActionParams(
            text_document=types.TextDocumentIdentifier(self.file.as_uri()),
            range=where or span(0, 0, 0, 0),
            context=types.CodeActionContext(**{"diagnostics": []} | context),
        )
        return list(await self.client.text_document_code_action_async(params))

    async def execute(self, command: str, *arguments: Any) -> None:
        await self.client.workspace_execute_command_async(types.ExecuteCommandParams(command, list(arguments)))

    async def choose(self, wording: str, where: types.Range | None = None, **context: Any) -> None:
        async with asyncio.timeout(PATIENCE):
            while not (found := [one for one in await self.actions(where, **context) if wording in one.title]):
                await asyncio.sleep(0.005)
        await self.execute(found[0].command.command, *found[0].command.arguments)

    async def ask_about(self, *steps: list[Any]) -> None:
        """The scripted agent finds its script in the selection."""
        self.edit(f"first\n{script(*steps)}\nlast\n")
        await self.choose("ask about", span(1, 0, 2, 0))
