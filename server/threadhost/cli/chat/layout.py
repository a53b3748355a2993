"""The rows at the bottom: what is still changing, the prompt, and the status line."""

from prompt_toolkit.application import Application
from prompt_toolkit.filters import Condition, is_searching
from prompt_toolkit.formatted_text import ANSI, StyleAndTextTuples
from prompt_toolkit.key_binding import KeyBindingsBase
from prompt_toolkit.layout import (
    AnyContainer,
    BufferControl,
    ConditionalContainer,
    Dimension,
    FormattedTextControl,
    HSplit,
    Layout,
    VerticalAlign,
    Window,
)
from prompt_toolkit.layout.processors import AfterInput, ConditionalProcessor, PasswordProcessor, TabsProcessor
from prompt_toolkit.styles import Style
from prompt_toolkit.utils import get_cwidth
from prompt_toolkit.widgets import SearchToolbar

from threadhost.cli.chat import status
from threadhost.cli.chat.chat import Chat
from threadhost.cli.chat.transcript import MARK
from threadhost.cli.chat.wrapping import INDENT, NearCursor, WordWrap, clip, wrap
from threadhost.cli.output import dim

PROMPT_ROWS, COMPLETION_ROWS, MENU_ROWS = 10, 8, 12
FRAME_SECONDS = 0.03
STYLE = Style.from_dict({"mark": "ansicyan bold", "asking": "ansiyellow bold", "hint": "dim", "chosen": "ansicyan"})


class ChatLayout:
    def __init__(self, chat: Chat, keys: KeyBindingsBase) -> None:
        self._chat, self._prompt = chat, chat.prompt
        self._above: list[str] = []
        self._heights = (0, 0)
        search = SearchToolbar(backward_search_prompt="  Search the history: ", ignore_case=True)
        hint = ConditionalProcessor(AfterInput(self._placeholder, "class:hint"), ~is_searching)
        secret = Condition(lambda: bool(self._prompt.menu and self._prompt.menu.secret))
        message = BufferControl(
            self._prompt.message,
            [NearCursor(), TabsProcessor(char1=" ", char2=" "), WordWrap(), hint],
            search_buffer_control=search.control,
            preview_search=True,
        )
        reply = BufferControl(self._prompt.reply, [ConditionalProcessor(PasswordProcessor(), secret), WordWrap(), hint])
        self._message, self._reply = self._input(message, "class:mark"), self._input(reply, "class:asking")
        answering = Condition(lambda: self._prompt.active_menu is not None)
        rows: list[AnyContainer] = [
            Window(FormattedTextControl(lambda: ANSI("\n".join(self._above).expandtabs())), dont_extend_height=True),
            ConditionalContainer(self._message, ~answering),
            ConditionalContainer(self._reply, answering),
            search,
            Window(FormattedTextControl(self._below), dont_extend_height=True),
        ]
        self.app: Application[None] = Application(
            Layout(HSplit(rows, align=VerticalAlign.TOP), self._message),
            STYLE,
            key_bindings=keys,
            input=chat.terminal.keys,
            output=chat.terminal,
            erase_when_done=True,
            min_redraw_interval=FRAME_SECONDS,
            before_render=self._begin_frame,
            after_render=chat.terminal.end_frame,
        )

    def follow_focus(self) -> None:
        """Call this before each key: a menu can open or close between two frames."""
        if self._prompt.active_menu or not self.app.layout.is_searching:
            self.app.layout.focus(self._reply if self._prompt.active_menu else self._message)

    def _input(self, control: BufferControl, mark: str) -> Window:
        return Window(
            control,
            height=Dimension(min=1, max=PROMPT_ROWS),
            wrap_lines=True,
            dont_extend_height=True,
            get_line_prefix=lambda line, wraps: INDENT if line or wraps else [(mark, MARK)],
        )

    def _begin_frame(self, app: Application[None]) -> None:
        chat, prompt = self._chat, self._prompt
        rows, columns = chat.terminal.size
        settled, unfinished = chat.session.screen.take()
        above = "\n".join(unfinished).split("\n") if unfinished else []
        if activity := status.activity(chat.session, [] if prompt.menu else chat.outbox.delayed, columns):
            above += ["", *activity]
        if prompt.menu:
            menu = prompt.menu.lines(prompt.reply.text, max(min(MENU_ROWS, rows - 8), 1))
            above += ["", *(row for line in menu for row in wrap(line, columns))]
        # The newest rows matter most, and those of the prompt must stay on the screen.
        typed_rows = sum(get_cwidth(line) // max(columns - 2, 1) + 1 for line in prompt.buffer.document.lines)
        taken = min(typed_rows, PROMPT_ROWS) + (COMPLETION_ROWS if prompt.buffer.complete_state else 2)
        self._above = [*above, " "][-max(rows - taken - 1, 1) :]
        heights, self._heights = self._heights, (len(self._above), taken)
        chat.terminal.begin_frame(app, settled, rows_moved=heights != self._heights)
        self.follow_focus()

    def _placeholder(self) -> str:
        prompt = self._prompt
        if prompt.buffer.text:
            return ""
        if menu := prompt.active_menu:
            text = menu.hint
        elif self._chat.session.view.running():
            text = f"Type to {'steer' if self._chat.session.thread.get('steerable') else 'queue a message'} · Esc stops"
        else:
            text = "@ for files, / for commands, /help for keys"
        return clip(text, self._chat.terminal.size.columns - 4)

    def _hint(self) -> str:
        """What the keys do, when that is not obvious."""
        prompt, session = self._prompt, self._chat.session
        if menu := prompt.active_menu:
            answer = menu.answer_for(prompt.reply.text)
            if answer and answer.text:
                return menu.text_hint or ""
            return "↑↓ or a number, then Enter · Esc stops the turn · Tab to write a message" * menu.from_agent
        if prompt.menu:
            return "Tab answers the agent, and keeps this message"
        if session.view.running() and prompt.message.text and not prompt.message.text.startswith("/"):
            keys = "Enter steers · Tab" if session.thread.get("steerable") else "Enter"
            return f"{keys} queues it for after this turn · Esc stops"
        return "↑ edits the last queued message" * bool(session.queued() and not prompt.message.text)

    def _below(self) -> StyleAndTextTuples | ANSI:
        chat, width = self._chat, self._chat.terminal.size.columns - 3
        if (state := self._prompt.buffer.complete_state) and state.completions:
            chosen = state.complete_index or 0
            start = max(min(chosen - COMPLETION_ROWS // 2, len(state.completions) - COMPLETION_ROWS), 0)
            shown = state.completions[start : start + COMPLETION_ROWS]
            column = max(get_cwidth(it.display_text) for it in shown) + 2
            rows: StyleAndTextTuples = []
            for index, completion in enumerate(shown, start):
                name, is_chosen = completion.display_text, index == chosen
                about = " " * (column - get_cwidth(name)) + clip(completion.display_meta_text, width - column)
                rows += [("class:chosen" * is_chosen, ("▸ " if is_chosen else "  ") + name), ("class:hint", about)]
                rows.append(("", "\n"))
            return rows[:-1]
        facts = status.status_line(chat.session.thread, len(chat.overview.needing()), width)
        return ANSI(f"  {dim(clip(chat.passing_hint or self._hint(), width))}\n  {facts}")
