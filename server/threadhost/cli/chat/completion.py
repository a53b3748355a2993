"""Completion of `/commands` and `@files`."""

import re
from collections.abc import AsyncGenerator, Callable, Iterator

from prompt_toolkit.buffer import Buffer
from prompt_toolkit.completion import CompleteEvent, Completer, Completion, ThreadedCompleter
from prompt_toolkit.document import Document

from threadhost.cli.chat.mentions import FileFinder, mention
from threadhost.cli.output import Json, one_line


class BackgroundCompleter(ThreadedCompleter):
    """Searches beside the prompt, and again if the text was replaced meanwhile, which prompt_toolkit does not."""

    _is_behind = False

    def follow(self, buffer: Buffer) -> None:
        def typed(buffer: Buffer) -> None:
            self._is_behind = True

        def searched(buffer: Buffer) -> None:
            if self._is_behind:
                buffer.start_completion()

        buffer.on_text_insert += typed
        buffer.on_completions_changed += searched

    def get_completions_async(self, document: Document, event: CompleteEvent) -> AsyncGenerator[Completion, None]:
        self._is_behind = False
        return super().get_completions_async(document, event)


class ChatCompleter(Completer):
    def __init__(self, thread: Callable[[], Json], commands: dict[str, str]) -> None:
        self._thread, self._commands = thread, commands
        self._files = FileFinder()

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterator[Completion]:
        before, thread = document.text_before_cursor, self._thread()
        if re.fullmatch(r"/\S*", before):
            theirs = {it["name"]: f"{thread['agent']}: {it.get('description', '')}" for it in thread["commands"]}
            for name in dict.fromkeys([*self._commands, *theirs]):
                if name.startswith(before[1:]) and name.isprintable():
                    about = one_line(self._commands.get(name) or theirs[name])
                    yield Completion(f"/{name} ", -len(before), f"/{name}", about)
        elif typed := re.search(r'(?<!\S)@(?:"([^"]*)|([^\s"]*))$', document.current_line_before_cursor):
            for path in filter(str.isprintable, self._files.find(thread["cwd"], typed[1] or typed[2] or "")):
                text = mention(path).removesuffix('"') if path.endswith("/") else mention(path) + " "
                yield Completion(text, -len(typed[0]), path)
