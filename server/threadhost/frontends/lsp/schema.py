"""The protocol's JSON Schema, from the types that the server itself uses. Run this module to print it."""

import json
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints, is_typeddict

import attrs

from threadhost.codec import camel
from threadhost.frontends.lsp.connection import ALL_METHODS
from threadhost.frontends.lsp.server import InitializationOptions
from threadhost.jsonvalues import Json

_SIMPLE: dict[Any, str] = {str: "string", int: "integer", float: "number", bool: "boolean", NoneType: "null"}


class _Definitions:
    """The schema's named types. A class is described as the host sends it if `sent`, and else as it accepts it."""

    def __init__(self) -> None:
        self.by_name: Json = {}
        self._classes: dict[str, type] = {}

    def describe(self, kind: Any, sent: bool) -> Json:
        origin, arguments = get_origin(kind), get_args(kind)
        if kind is Any:
            return {}
        if origin is Literal:
            return {"enum": list(arguments)}
        if origin in (Union, UnionType):
            present = [self.describe(one, sent) for one in arguments if one is not NoneType]
            return present[0] if len(present) == 1 else {"anyOf": present}
        if origin in (list, tuple):
            return {"type": "array", "items": self.describe(arguments[0], sent)}
        if origin is dict:
            values = self.describe(arguments[1], sent)
            return {"type": "object"} | ({"additionalProperties": values} if values else {})
        return self._reference(kind, sent) if attrs.has(kind) or is_typeddict(kind) else {"type": _SIMPLE[kind]}

    def _nullable(self, kind: Any, sent: bool) -> Json:
        """A field of an agent's own value, which passes through, and so may be null where ours are left out."""
        described = self.describe(kind, sent)
        return {"anyOf": [described, {"type": "null"}]} if NoneType in get_args(kind) else described

    def _reference(self, kind: Any, sent: bool) -> Json:
        name = kind.__name__
        if self._classes.setdefault(name, kind) is not kind:
            raise TypeError(f"Two protocol types are named {name}")
        if name not in self.by_name and is_typeddict(kind):
            properties = {key: self._nullable(hint, sent) for key, hint in get_type_hints(kind).items()}
            required = [key for key in properties if key in vars(kind)["__required_keys__"]]
            self.by_name[name] = {"type": "object", "properties": properties, "required": required}
        elif name not in self.by_name:
            hints, fields = get_type_hints(kind), attrs.fields(kind)
            self.by_name[name] = {
                "type": "object",
                "properties": {camel(field.name): self.describe(hints[field.name], sent) for field in fields},
                "required": [
                    camel(f.name) for f in fields if f.default is attrs.NOTHING or (sent and f.default is not None)
                ],
            }
        return {"$ref": f"#/$defs/{name}"}


def schema() -> Json:
    definitions = _Definitions()
    methods = {}
    for method in sorted(ALL_METHODS, key=lambda method: method.name):
        if method.name.startswith("threadhost/"):
            from_host = method.handler is None
            entry = methods[method.name] = {
                "from": "host" if from_host else "editor",
                "params": definitions.describe(method.params, sent=from_host),
            }
            if method.kind == "request":
                entry["result"] = definitions.describe(method.result, sent=not from_host)
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "threadhost's LSP methods",
        "description": "A method with no result is a notification. docs/protocol.md gives the meanings.",
        "initializationOptions": definitions.describe(InitializationOptions, sent=False),
        "methods": methods,
        "$defs": dict(sorted(definitions.by_name.items())),
    }


if __name__ == "__main__":
    print(json.dumps(schema(), indent=1))
