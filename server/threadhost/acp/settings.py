"""A session's mode and config options: what the user chose, and what the agent has."""

from collections.abc import Mapping
from functools import partial

from threadhost.acp.connection import AgentConnection
from threadhost.acp.shapes import a_string, an_object, objects
from threadhost.errors import HostError
from threadhost.model.state import ThreadState
from threadhost.model.thread import Json, Thread
from threadhost.rpc.errors import RpcError

Value = str | bool
CHOICES = "choices"  # memo: what the user chose and no agent has been told yet


def choose(state: ThreadState, mode: str | None, options: Mapping[str, Value]) -> None:
    """Record a choice, checked as far as the agent's lists are known. `Settings.apply` passes it on."""
    thread = state.thread
    _check(thread.modes, thread.options, mode, options, known=bool(thread.modes or thread.options))
    earlier = state.memo.get(CHOICES, {})
    state.remember(CHOICES, {"mode": mode or earlier.get("mode"), "options": {**earlier.get("options", {}), **options}})
    state.update_thread(mode=mode or thread.mode, options=_with_values(thread.options, options))


def _values(option: Json) -> list[Value]:
    if option.get("type") == "boolean":
        return [True, False]
    listed = objects(option.get("options"))
    return [one["value"] for item in listed for one in objects(item.get("options", [item]), "value")]


def _check(modes: list[Json], offered: list[Json], mode: str | None, options: Mapping[str, Value], known: bool) -> None:
    def require(noun: str, value: Value, allowed: list[Value]) -> None:
        if known and value not in allowed:
            there_are = ", ".join(map(str, allowed)) or "none"
            raise HostError("invalidParams", f"The agent has no {noun} {value!r}. There are: {there_are}")

    if mode:
        require("mode", mode, [one["id"] for one in modes])
    by_id = {option["id"]: option for option in offered}
    for option_id, value in options.items():
        require("option", option_id, list(by_id))
        require(option_id, value, _values(by_id.get(option_id, {})))


def _with_values(offered: list[Json], values: Mapping[str, Value]) -> list[Json]:
    return [option | {"currentValue": values[option["id"]]} if option["id"] in values else option for option in offered]


class Settings:
    """The agent's side. It is shown on the thread only after `restore`, so a new session's defaults never are."""

    def __init__(self, state: ThreadState) -> None:
        self._state = state
        self._mode: str | None = None
        self._modes: list[Json] = []
        self._options: list[Json] = []
        self._shown = False

    def take(self, message: Json) -> None:
        """From a session's reply, or from an update."""
        state = an_object(message.get("modes")) or message
        self._modes = objects(state.get("availableModes"), "id", "name") or self._modes
        if "configOptions" in message:
            self._options = objects(message["configOptions"], "id", "name")
        # Some agents list the mode as an option too, and report a change of only one of the two.
        twin = next((option for option in self._options if self._is_mode(option)), None)
        reported = a_string(state.get("currentModeId")) or (twin and a_string(twin.get("currentValue")))
        self._mode = reported or self._mode
        if twin and self._mode:
            self._options = _with_values(self._options, {twin["id"]: self._mode})
        if self._shown:
            self._show()

    async def restore(self, connection: AgentConnection, session_id: str, earlier: Thread) -> list[str]:
        """Bring back the thread's settings. Returns those that the agent no longer takes."""
        lost = []
        chosen = self._state.memo.get(CHOICES, {})
        # The model first: it decides which modes and other options there are.
        options = sorted(earlier.options, key=lambda option: option.get("category") != "model")
        wanted: list[tuple[str | None, Json]] = [
            (None, {option["id"]: option.get("currentValue")})
            for option in options
            if not self._is_mode(option) and option["id"] not in chosen.get("options", {})
        ]
        for mode, values in [*wanted, (None if chosen.get("mode") else earlier.mode, {})]:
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
        while not refusal and (chosen := self._state.memo.get(CHOICES)):
            try:
                await self._set(connection, session_id, chosen["mode"], chosen["options"])
            except (HostError, RpcError) as error:
                if not connection.alive:
                    raise  # the choice is kept for the next session
                refusal = error
            if self._state.memo.get(CHOICES) is chosen:
                self._state.remember(CHOICES, None)
        self._shown = True
        self._show()
        if refusal:
            raise refusal

    async def _set(self, connection: AgentConnection, session_id: str, mode: str | None, options: Json) -> None:
        for option_id, value in options.items():
            if not any(one["id"] == option_id and one.get("currentValue") == value for one in self._options):
                _check(self._modes, self._options, None, {option_id: value}, known=True)
                params = {"sessionId": session_id, "configId": option_id, "value": value}
                kind = {"type": "boolean"} if isinstance(value, bool) else {}
                take = partial(self._take_accepted, {option_id: value})
                await connection.call("session/set_config_option", params | kind, take)
        if mode and mode != self._mode:
            _check(self._modes, self._options, mode, {}, known=True)
            params = {"sessionId": session_id, "modeId": mode}
            await connection.call("session/set_mode", params, lambda _: self.take({"currentModeId": mode}))

    def _take_accepted(self, values: Mapping[str, Value], reply: Json) -> None:
        self.take({"configOptions": _with_values(self._options, values)} | reply)

    def _is_mode(self, option: Json) -> bool:
        return option.get("category") == "mode" and any(mode["id"] in _values(option) for mode in self._modes)

    def _show(self) -> None:
        self._state.update_thread(mode=self._mode, modes=self._modes, options=self._options)
