"""Frozen dataclasses to protobuf messages and back, so that protobuf stops at a service's edge.

A dataclass matches a message when their fields have the same names. Within that:

    tuple[X, ...]          a repeated field
    X | None               a message field, or an `optional` scalar
    Enum                   an enum whose values are prefixed: Mode.HOLD is MODE_HOLD
    A | B | C              a message that holds one oneof, whose members' types are called A, B and C

The first use of a pair checks that both sides have the same fields, so a contract cannot drift from its dataclass.
It then compiles one expression for each direction, as `dataclasses` does for `__init__`: a turn converts hundreds of
fields, and a call for each was a third of its time. Only our own field names go into that source.
"""

import typing
from collections.abc import Callable
from enum import Enum
from functools import cache
from types import NoneType, UnionType
from typing import Any, TypeVar

from google.protobuf.descriptor import Descriptor, FieldDescriptor
from google.protobuf.message import Message

from planproof_core.errors import BadInput

M = TypeVar("M", bound=Message)
T = TypeVar("T")
_Convert = Callable[[Any], Any]
_AS_IT_IS = "{}"


def encode(value: object, message_type: type[M]) -> M:
    return message_type(**as_fields(value, message_type))


def as_fields(value: object, message_type: type[Message]) -> Any:
    """The message as nested dicts. An enclosing message's constructor takes that without a second copy."""
    cls: Any = type(value)
    return _converters(cls, message_type.DESCRIPTOR)[0](value)


def decode(message: Message, cls: type[T]) -> T:
    """Raises BadInput for an enum or a oneof that is unset or unknown."""
    return typing.cast(T, _converters(typing.cast(Any, cls), message.DESCRIPTOR)[1](message))


@cache
def _converters(cls: Any, descriptor: Descriptor) -> tuple[_Convert, _Convert]:
    """(encoder, decoder) for a dataclass or a union of them."""
    if isinstance(cls, UnionType):
        return _oneof(typing.get_args(cls), descriptor)
    hints = typing.get_type_hints(cls)
    names = list(hints)
    if set(names) != set(descriptor.fields_by_name):
        raise TypeError(
            f"{cls.__name__} and {descriptor.full_name} differ in {set(names) ^ {*descriptor.fields_by_name}}"
        )
    scope: dict[str, Any] = {"cls": cls}
    fields = {name: _field(hints[name], descriptor.fields_by_name[name], scope) for name in names}
    written = ", ".join(f"{name!r}: {write}" for name, (write, _) in fields.items())
    read = ", ".join(read for _, read in fields.values())
    return eval(f"lambda value: {{{written}}}", scope), eval(f"lambda message: cls({read})", scope)


def _field(hint: Any, field: FieldDescriptor, scope: dict[str, Any]) -> tuple[str, str]:
    """The expressions that write the field from `value` and read it from `message`."""
    attribute, member = f"value.{field.name}", f"message.{field.name}"
    options = typing.get_args(hint)
    if field.is_repeated:
        write, read = _templates(options[0], field, scope)
        if write == _AS_IT_IS:
            return attribute, f"tuple({member}[:])"
        return (
            f"[{write.format('item')} for item in {attribute}]",
            f"tuple([{read.format('item')} for item in {member}[:]])",
        )
    if NoneType in options:
        (present,) = (option for option in options if option is not NoneType)
        write, read = _templates(present, field, scope)
        return (
            f"None if {attribute} is None else {write.format(attribute)}",
            f"{read.format(member)} if message.HasField({field.name!r}) else None",
        )
    write, read = _templates(hint, field, scope)
    return write.format(attribute), read.format(member)


def _templates(hint: Any, field: FieldDescriptor, scope: dict[str, Any]) -> tuple[str, str]:
    """How to write and read one value, which stands for the braces. The names that they use are added to `scope`."""
    write, read = f"write_{field.name}", f"read_{field.name}"
    if field.message_type is not None:
        scope[write], scope[read] = _converters(hint, field.message_type)
        return f"{write}({{}})", f"{read}({{}})"
    if field.enum_type is None:
        return _AS_IT_IS, _AS_IT_IS
    assert issubclass(hint, Enum)
    prefix = field.enum_type.values[0].name.removesuffix("UNSPECIFIED")
    numbers = {member.name: field.enum_type.values_by_name[prefix + member.name].number for member in hint}
    scope[write] = numbers
    scope[read] = _EnumMembers(field.full_name, {number: hint[name] for name, number in numbers.items()})
    return f"{write}[{{}}._name_]", f"{read}[{{}}]"


class _EnumMembers(dict[int, Enum]):
    def __init__(self, field_name: str, by_number: dict[int, Enum]) -> None:
        super().__init__(by_number)
        self._field_name = field_name

    def __missing__(self, _: int) -> Enum:
        raise BadInput(f"{self._field_name} is unset or unknown.")


def _oneof(classes: tuple[Any, ...], descriptor: Descriptor) -> tuple[_Convert, _Convert]:
    (oneof,) = descriptor.oneofs
    fields = {field.message_type.name: field for field in oneof.fields if field.message_type}
    writers, readers = {}, {}
    for cls in classes:
        field = fields[cls.__name__]
        write_member, readers[field.name] = _converters(cls, field.message_type)
        writers[cls] = field.name, write_member

    def write(value: Any) -> dict[str, Any]:
        name, write_member = writers[type(value)]
        return {name: write_member(value)}

    def read(message: Any) -> Any:
        name = message.WhichOneof(oneof.name)
        if name is None:
            raise BadInput(f"A {descriptor.full_name} is empty or of an unknown kind.")
        return readers[name](getattr(message, name))

    return write, read
