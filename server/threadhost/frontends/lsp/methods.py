"""Tables of LSP methods. A handler's annotations are the types on the wire, and in the published schema."""

import inspect
from collections.abc import Awaitable, Callable
from typing import Any, Literal, TypeVar, get_args, get_origin, get_type_hints

from attrs import frozen

H = TypeVar("H", bound=Callable[..., Any])
Kind = Literal["request", "notification"]


@frozen(kw_only=True)
class Method:
    name: str
    kind: Kind
    params: Any
    result: Any = None
    handler: Callable[..., Any] | None = None  # None for what the host sends
    options: object = None


class Methods(list[Method]):
    """A handler is `(ls, params)`, with `params` typed as an attrs class of ours, one of lsprotocol's, or Json.

    Plain handlers run in wire order. One that must act in order and then wait returns an awaitable.
    """

    def __init__(self) -> None:
        self.initialize_hooks: list[Callable[[Any], object]] = []
        self.join_hooks: list[Callable[[Any], object]] = []

    def on_initialize(self, hook: H) -> H:
        """Have `hook(ls)` called for each connection, before its capabilities are worked out."""
        self.initialize_hooks.append(hook)
        return hook

    def on_join(self, hook: H) -> H:
        """Have `hook(ls)` called for each connection, once initialize has been answered."""
        self.join_hooks.append(hook)
        return hook

    def request(self, name: str, options: object = None) -> Callable[[H], H]:
        return self._handled(name, "request", options)

    def notification(self, name: str, options: object = None) -> Callable[[H], H]:
        return self._handled(name, "notification", options)

    def sent(self, name: str, params: type, result: type | None = None) -> str:
        """Declare something that the host sends; a request if it has a result."""
        self.append(Method(name=name, kind="request" if result else "notification", params=params, result=result))
        return name

    def _handled(self, name: str, kind: Kind, options: object) -> Callable[[H], H]:
        def register(handler: H) -> H:
            hints = get_type_hints(handler)
            params = hints[list(inspect.signature(handler).parameters)[1]]
            result = get_args(hints["return"])[0] if get_origin(hints["return"]) is Awaitable else hints["return"]
            self.append(Method(name=name, kind=kind, params=params, result=result, handler=handler, options=options))
            return handler

        return register
