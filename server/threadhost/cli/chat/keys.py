"""What each key does. Editing the text is left to prompt_toolkit's Emacs keys."""

import functools
import os
import signal
import time
from collections.abc import Callable

import anyio
import click
from prompt_toolkit.application import Application
from prompt_toolkit.document import Document
from prompt_toolkit.filters import Condition, is_searching
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.key_binding.key_processor import KeyProcessor
from prompt_toolkit.keys import Keys

from threadhost.cli.chat import commands
from threadhost.cli.chat.chat import Chat

FOCUS_IN, FOCUS_OUT = ("escape", "[", "I"), ("escape", "[", "O")
SHIFT_ENTER = "\x1b[27;2;13~"  # as xterm sends it, which prompt_toolkit reads as Enter
# Esc also begins every Alt key, so it counts only once nothing has followed it.
ESCAPE_SECONDS, CHORD_SECONDS, TWICE_SECONDS = 0.05, 2.0, 1.0


class ChatKeys:
    def __init__(self, chat: Chat) -> None:
        self._chat, self._prompt = chat, chat.prompt
        self._interrupted_at = 0.0
        self._focus_reported = False
        self.bindings = KeyBindings()
        is_empty = Condition(lambda: not self._prompt.buffer.text)
        in_menu = Condition(lambda: self._prompt.active_menu is not None)
        table: list[tuple[tuple[str, ...], Callable[[KeyPressEvent], object]]] = [
            (("enter",), self._enter),
            (("escape", "enter"), self._new_line),
            (("c-j",), self._new_line),
            (("escape", *"[13;2u"), self._new_line),
            (("tab",), self._tab),
            (("s-tab",), self._shift_tab),
            (("escape",), self._escape),
            (("c-c",), self._interrupt),
            (("up",), self._up),
            (("c-g",), lambda event: chat.start(self._edit)),
            (("c-x", "c-e"), lambda event: chat.start(self._edit)),
            (("c-t",), lambda event: self._toggle("/threads")),
            (("c-o",), lambda event: commands.submit(chat, "/details")),
            (("c-z",), lambda event: chat.start(self._suspend)),
        ]
        for keys, handler in table:
            self.bindings.add(*keys, filter=~is_searching)(functools.partial(_handle, handler))
        self.bindings.add("c-d", filter=is_empty & ~is_searching)(self._leave)
        self.bindings.add("down", filter=in_menu)(lambda event: self._move(1))
        self.bindings.add(*FOCUS_IN)(lambda event: self._focus(True))
        self.bindings.add(*FOCUS_OUT)(lambda event: self._focus(False))

    def attach(self, app: Application[None], follow_focus: Callable[[], None]) -> None:
        def after_key(processor: KeyProcessor) -> None:
            begun = [press.key for press in processor.key_buffer]
            app.timeoutlen = ESCAPE_SECONDS if begun[:1] == [Keys.Escape] else CHORD_SECONDS
            if not begun:
                attention = self._chat.attention
                (attention.update if self._focus_reported else attention.key_pressed)()
                self._focus_reported = False

        app.ttimeoutlen = ESCAPE_SECONDS
        app.key_processor.before_key_press += lambda processor: follow_focus()
        app.key_processor.after_key_press += after_key

    def _leave(self, event: KeyPressEvent) -> None:
        self._chat.start(self._chat.leave)

    def _focus(self, focused: bool) -> None:
        self._focus_reported = True
        self._chat.attention.presence.focus_changed(focused)

    def _enter(self, event: KeyPressEvent) -> None:
        prompt, buffer = self._prompt, self._prompt.buffer
        if event.data == SHIFT_ENTER:
            self._new_line(event)
        elif buffer.document.char_before_cursor == "\\" and not prompt.active_menu:
            buffer.delete_before_cursor()
            self._new_line(event)
        elif menu := prompt.active_menu:
            if menu.from_agent and not menu.secret and commands.is_ours(typed := buffer.text):
                buffer.reset()
                commands.submit(self._chat, typed)
            elif answer := menu.answer_for(buffer.text):
                prompt.answer(menu, answer)
        elif not self._complete(whole_word_counts=True) or commands.is_ours(buffer.text):
            self._submit(steers=True)

    def _submit(self, steers: bool) -> None:
        self._chat.session.want_host()
        if (text := self._prompt.take()).strip():
            commands.submit(self._chat, text, steers)

    def _complete(self, whole_word_counts: bool = False) -> bool:
        """Take the completion that is marked. False if there is none, or it had been typed in full."""
        buffer = self._prompt.buffer
        if not (state := buffer.complete_state) or not state.completions:
            return False
        before = state.original_document.text_before_cursor
        is_whole = any(before[it.start_position :] == it.text.rstrip() for it in state.completions)
        if whole_word_counts and is_whole and state.complete_index is None:
            return False
        buffer.apply_completion(state.current_completion or state.completions[0])
        return True

    def _new_line(self, event: KeyPressEvent) -> None:
        self._prompt.buffer.insert_text("\n")

    def _tab(self, event: KeyPressEvent) -> None:
        prompt = self._prompt
        if self._complete():
            return
        if prompt.menu and prompt.menu.from_agent:
            prompt.switch()
        elif prompt.menu:
            self._move(1)
        elif self._chat.session.view.running() and prompt.message.text and not commands.is_ours(prompt.message.text):
            self._submit(steers=False)
        else:
            prompt.message.start_completion()

    def _shift_tab(self, event: KeyPressEvent) -> None:
        if (menu := self._prompt.active_menu) and not menu.from_agent:
            self._move(1)
        else:
            commands.submit(self._chat, "/mode")

    def _toggle(self, command: str) -> None:
        if (menu := self._prompt.active_menu) and not menu.from_agent:
            self._prompt.answer(menu, None)
        else:
            commands.submit(self._chat, command)

    def _move(self, step: int) -> None:
        if menu := self._prompt.active_menu:
            reply = self._prompt.reply
            if reply.text and not menu.searches and not menu.current(reply.text):
                (reply.cursor_down if step > 0 else reply.cursor_up)()
                return
            menu.move(reply.text, step)
            if not menu.searches:
                reply.reset()

    def _up(self, event: KeyPressEvent) -> None:
        queued = self._chat.session.queued()
        if self._prompt.active_menu:
            self._move(-1)
        elif queued and not self._prompt.message.text:
            self._chat.start(self._chat.edit_queued, queued[-1])
        else:
            self._prompt.message.auto_up()

    def _escape(self, event: KeyPressEvent) -> bool:
        """Close the nearest thing that is open, or else stop the turn. False if there was neither."""
        prompt = self._prompt
        if prompt.buffer.complete_state:
            prompt.buffer.cancel_completion()
        elif prompt.active_menu and not prompt.active_menu.from_agent:
            prompt.answer(prompt.active_menu, None)
        elif self._chat.is_busy:
            self._chat.start(self._chat.stop)
        else:
            return False
        return True

    def _interrupt(self, event: KeyPressEvent) -> None:
        prompt = self._prompt
        if prompt.active_menu and prompt.reply.text:
            prompt.reply.reset()
        elif not prompt.active_menu and prompt.message.text:
            prompt.take()
        elif time.monotonic() - self._interrupted_at < TWICE_SECONDS:
            self._chat.start(self._chat.leave)
        else:
            self._interrupted_at = time.monotonic()
            if not self._escape(event):
                self._chat.flash("Ctrl-C again, or Ctrl-D, leaves", TWICE_SECONDS)

    async def _edit(self) -> None:
        buffer, menu = self._prompt.buffer, self._prompt.active_menu
        if menu and menu.secret:
            return
        before = buffer.text
        async with self._chat.lend_terminal():
            text = await anyio.to_thread.run_sync(_in_editor, before, abandon_on_cancel=True)
            if buffer.text == before and menu in (None, self._prompt.menu):
                buffer.document = Document(text)
            else:  # the question was settled meanwhile, or a message came back
                self._prompt.put_back(text)

    async def _suspend(self) -> None:
        async with self._chat.lend_terminal():
            self._chat.attention.update()
            os.kill(0, signal.SIGTSTP)


def _handle(handler: Callable[[KeyPressEvent], object], event: KeyPressEvent) -> None:
    handler(event)


def _in_editor(text: str) -> str:
    return (click.edit(text, extension=".md", require_save=False) or "").rstrip("\n")
