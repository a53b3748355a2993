"""A session's mode and config options: what the user chose, and what the agent has."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from attrs import field, frozen

from threadhost.acp.connection import AgentConnection
from threadhost.errors import HostError
from threadhost.jsonvalues import Json, a_string, an_object, objects
from threadhost.model.content import ConfigOption, Mode, OptionGroup, OptionValue
from threadhost.model.private import PrivateKey
from threadhost.model.state import ThreadState
from threadhost.model.thread import Thread
from threadhost.rpc.errors import RpcError

Value = str | bool


@frozen
class Choices:
    """What the user chose, and no agent has been told yet."""

    mode: str | None = None
    options: dict[str, Any] = field(factory=dict)


_MODEL = "model"
_CHOICES = PrivateKey("choices", Choices)


def choose(state: ThreadState, mode: str | None, options: Mapping[str, Value]) -> None:
    """Record a choice, checked as far as the agent's lists are known. `Settings.apply` passes it on."""
    thread = state.thread
    mode, options = _mode_as_option(thread.modes, thread.options, mode, options)
    _check(thread.modes, thread.options, mode, options, known=bool(thread.modes or thread.options))
    earlier = state.recall(_CHOICES) or Choices()
    state.remember(_CHOICES, Choices(mode or earlier.mode, {**earlier.options, **options}))
    state.update_thread(mode=mode or thread.mode, options=_with_values(thread.options, options))


def has_choices(state: ThreadState) -> bool:
    return state.recall(_CHOICES) is not None


def copy_choices(source: ThreadState, fork: ThreadState) -> None:
    fork.remember(_CHOICES, source.recall(_CHOICES))


def _values(option: Mapping[str, Any]) -> list[Value]:
    if option.get("type") == "boolean":
        return [True, False]
    listed = objects(option.get("options"))
    return [one["value"] for item in listed for one in objects(item.get("options", [item]), "value")]


def _check(
    modes: list[Mode], offered: list[ConfigOption], mode: str | None, options: Mapping[str, Value], known: bool
) -> None:
    def require(noun: str, value: Value, allowed: list[Value]) -> None:
        if known and value not in allowed:
            there_are = ", ".join(map(str, allowed)) or "none"
            raise HostError("invalidParams", f"The agent has no {noun} {value!r}. There are: {there_are}")

    if mode:
        values = [value for option in _mode_options(offered) for value in _values(option)]
        require("mode", mode, list(dict.fromkeys([*(one["id"] for one in modes), *values])))
    by_id = {option["id"]: option for option in offered}
    for option_id, value in options.items():
        require("option", option_id, list(by_id))
        require(option_id, value, _values(by_id.get(option_id, {})))


def _mode_as_option(
    modes: list[Mode], offered: list[ConfigOption], mode: str | None, options: Mapping[str, Value]
) -> tuple[str | None, Mapping[str, Value]]:
    """Codex has `plan` only as the value of an option, and OpenCode has all its modes so."""
    if mode and all(one["id"] != mode for one in modes):
        for option in _mode_options(offered):
            if mode in _values(option):
                return None, {**options, option["id"]: mode}
    return mode, options


def _mode_options(offered: list[ConfigOption]) -> list[ConfigOption]:
    return [option for option in offered if option.get("category") in ("mode", "collaboration_mode")]


def _models_as_option(models: Json) -> ConfigOption:
    """Gemini lists its models in a field of their own."""
    listed = objects(models.get("availableModels"), "modelId", "name")
    values: list[OptionValue | OptionGroup] = [{"value": it["modelId"], "name": it["name"]} for it in listed]
    current = str(models.get("currentModelId"))
    if all(it["modelId"] != current for it in listed):
        values.append({"value": current, "name": current})
    option: ConfigOption = {"id": _MODEL, "name": "Model", "category": "model", "type": "select", "options": values}
    return {**option, "currentValue": current}


def _with_values(offered: list[ConfigOption], values: Mapping[str, Value]) -> list[ConfigOption]:
    return [{**one, "currentValue": values[one["id"]]} if one["id"] in values else one for one in offered]


class Settings:
    """The settings that one session has. They show on the thread only after `restore`, so its defaults never do."""

    def __init__(self, state: ThreadState) -> None:
        self._state = state
        self._mode: str | None = None
        self._modes: list[Mode] = []
        self._options: list[ConfigOption] = []
        self._shown = False
        self._sets_model_apart = False

    def take(self, message: Json) -> None:
        """From a session's reply, or from an update."""
        state = an_object(message.get("modes")) or message
        self._modes = objects(state.get("availableModes"), "id", "name") or self._modes
        if "configOptions" in message:
            self._options = objects(message["configOptions"], "id", "name")
        if "models" in message and all(option.get("category") != "model" for option in self._options):
            self._options, self._sets_model_apart = (
                [*self._options, _models_as_option(an_object(message["models"]))],
                True,
            )
        # Some agents list the mode as an option too, and report a change of only one of the two.
        twin = next((option for option in self._options if self._is_mode(option)), None)
        reported = a_string(state.get("currentModeId")) or (a_string(twin.get("currentValue")) if twin else None)
        self._mode = reported or self._mode
        if twin and self._mode:
            self._options = _with_values(self._options, {twin["id"]: self._mode})
        if self._shown:
            self._show()

    async def restore(self, connection: AgentConnection, session_id: str, earlier: Thread) -> list[str]:
        """Bring back the thread's settings. Returns those that the agent no longer takes."""
        lost = []
        chosen = self._state.recall(_CHOICES) or Choices()
        # The model first: it decides which modes and other options there are.
        options = sorted(earlier.options, key=lambda option: option.get("category") != "model")
        wanted: list[tuple[str | None, Json]] = [
            (None, {option["id"]: option.get("currentValue")})
            for option in options
            if not self._is_mode(option) and option["id"] not in chosen.options
        ]
        for mode, values in [*wanted, (None if chosen.mode else earlier.mode, {})]:
            try:
                await self._set(connection, session_id, mode, values)
            except (HostError, RpcError):
                if not connection.alive:
                    raise
                lost += [f"mode {mode}"] if mode else [f"{key} {value}" for key, value in values.items()]
        await self.apply(connection, session_id)
        return lost

    async def apply(self, connection: AgentConnection, session_id: str) -> None:
        """Pass on the user's choices. One that the agent refuses is raised, and the thread shows what holds."""
        refusal: HostError | RpcError | None = None
        while not refusal and (chosen := self._state.recall(_CHOICES)):
            try:
                await self._set(connection, session_id, chosen.mode, chosen.options)
            except (HostError, RpcError) as error:
                if not connection.alive:
                    raise  # the choice is kept for the next session
                refusal = error
            if self._state.recall(_CHOICES) == chosen:
                self._state.remember(_CHOICES, None)
        self._shown = True
        self._show()
        if refusal:
            raise refusal

    async def _set(
        self, connection: AgentConnection, session_id: str, mode: str | None, options: Mapping[str, Any]
    ) -> None:
        mode, options = _mode_as_option(self._modes, self._options, mode, options)
        for option_id, value in options.items():
            if not any(one["id"] == option_id and one.get("currentValue") == value for one in self._options):
                _check(self._modes, self._options, None, {option_id: value}, known=True)
                params = {"sessionId": session_id, "configId": option_id, "value": value}
                kind = {"type": "boolean"} if isinstance(value, bool) else {}
                take = partial(self._take_accepted, {option_id: value})
                if self._sets_model_apart and option_id == _MODEL:
                    await connection.call("session/set_model", {"sessionId": session_id, "modelId": value}, take)
                else:
                    await connection.call("session/set_config_option", params | kind, take)
        if mode and mode != self._mode:
            _check(self._modes, self._options, mode, {}, known=True)
            params = {"sessionId": session_id, "modeId": mode}
            await connection.call("session/set_mode", params, lambda _: self.take({"currentModeId": mode}))

    def _take_accepted(self, values: Mapping[str, Value], reply: Json) -> None:
        self.take({"configOptions": _with_values(self._options, values)} | reply)

    def _is_mode(self, option: ConfigOption) -> bool:
        return option.get("category") == "mode" and any(mode["id"] in _values(option) for mode in self._modes)

    def _show(self) -> None:
        self._state.update_thread(mode=self._mode, modes=self._modes, options=self._options)
