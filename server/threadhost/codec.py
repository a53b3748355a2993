"""attrs values to and from plain data, strictly and with errors that name the field."""

import re
from collections.abc import Callable
from types import NoneType, UnionType
from typing import Any, Literal, TypeVar, Union, get_args, get_origin, is_typeddict

import attrs
import cattrs
from cattrs.cols import list_structure_factory
from cattrs.gen import make_dict_structure_fn, make_dict_unstructure_fn, override
from cattrs.v import format_exception

from threadhost.errors import ErrorCode, HostError

T = TypeVar("T")

_SCALARS: dict[type, tuple[tuple[type, ...], str]] = {
    str: ((str,), "a string"),
    bool: ((bool,), "true or false"),
    int: ((int,), "a whole number"),
    float: ((int, float), "a number"),
}


class _WrongType(ValueError):
    pass


def camel(name: str) -> str:
    return re.sub(r"_(\w)", lambda found: found[1].upper(), name)


def _expect(value: Any, allowed: tuple[type, ...], noun: str) -> Any:
    if type(value) not in allowed:
        raise _WrongType(f"expected {noun}")
    return value


def _reader(allowed: tuple[type, ...], noun: str) -> Callable[[Any, Any], Any]:
    return lambda value, _: _expect(value, allowed, noun)


def _literal_reader(kind: Any) -> Callable[[Any, Any], Any]:
    def read(value: Any, _: Any, allowed: tuple[Any, ...] = get_args(kind)) -> Any:
        if value not in allowed:
            raise _WrongType(f"expected one of {', '.join(map(str, allowed))}")
        return value

    return read


def _is_literal(kind: Any) -> bool:
    return get_origin(kind) is Literal


def _is_list(kind: Any) -> bool:
    return get_origin(kind) is list


def _is_plain_object(kind: Any) -> bool:
    if get_origin(kind) in (Union, UnionType):
        return all(map(_is_plain_object, get_args(kind)))
    return kind == dict[str, Any] or is_typeddict(kind)


def _is_plain(kind: Any) -> bool:
    if get_origin(kind) in (Union, UnionType, list):
        return all(one is NoneType or _is_plain(one) for one in get_args(kind))
    return kind is Any or _is_plain_object(kind)


def _explain(error: BaseException, expected: type | None) -> str:
    # Our own validators raise ValueError with a sentence; cattrs would replace it with a type's name.
    if isinstance(error, ValueError) and error.args:
        return str(error.args[0])
    return format_exception(error, expected)


class Codec:
    """A converter for one spelling of keys. Fields that are None are left out, and typed dicts pass uncopied."""

    def __init__(self, key: Callable[[str], str], forbid_extra_keys: bool = False) -> None:
        self._key = key
        self._forbid_extra_keys = forbid_extra_keys
        self.converter = converter = cattrs.Converter()
        for scalar, (allowed, noun) in _SCALARS.items():
            converter.register_structure_hook(scalar, _reader(allowed, noun))
        converter.register_structure_hook_factory(_is_list, self._list_reader)
        converter.register_structure_hook_func(_is_plain_object, _reader((dict,), "an object"))
        converter.register_unstructure_hook_func(_is_plain, lambda value: value)
        converter.register_structure_hook_factory(_is_literal, _literal_reader)
        converter.register_structure_hook_factory(attrs.has, self._class_reader)
        converter.register_unstructure_hook_factory(attrs.has, self._class_writer)

    def dump(self, value: object) -> Any:
        return self.converter.unstructure(value)

    def load(
        self, data: object, kind: type[T], code: ErrorCode = "invalidParams", context: str = "Invalid params"
    ) -> T:
        try:
            return self.converter.structure(data, kind)
        except (cattrs.BaseValidationError, _WrongType) as error:
            raise HostError(code, f"{context}: {self.explain(error)}") from None

    def explain(self, error: BaseException) -> str:
        faults = [fault.rpartition(" @ $") for fault in cattrs.transform_error(error, format_exception=_explain)]
        lines = [f"{where}: {what}" if where else what for what, _, where in faults[:5]]
        dotted = re.sub(r"\['(.*?)'\]", r".\1", "; ".join(line.lstrip(".") for line in lines))
        return self._key(dotted)

    def _list_reader(self, kind: Any) -> Callable[[Any, Any], Any]:
        read = list_structure_factory(kind, self.converter)
        return lambda value, _: read(_expect(value, (list,), "a list"), kind)

    def _class_reader(self, kind: Any) -> Callable[[Any, Any], Any]:
        names: Any = {field.name: override(rename=self._key(field.name)) for field in attrs.fields(kind)}
        read = make_dict_structure_fn(kind, self.converter, _cattrs_forbid_extra_keys=self._forbid_extra_keys, **names)
        return lambda value, _: read(_expect(value, (dict,), "an object"), kind)

    def _class_writer(self, kind: Any) -> Callable[[Any], Any]:
        names: Any = {
            field.name: override(rename=self._key(field.name), omit_if_default=field.default is None)
            for field in attrs.fields(kind)
        }
        return make_dict_unstructure_fn(kind, self.converter, **names)


WIRE = Codec(camel)
