"""Frozen dataclasses to protobuf messages and back, so that protobuf stops at a service's edge.

A dataclass matches a message when their fields have the same names. Within that:

    tuple[X, ...]          a repeated field
    X | None               a message field, or an `optional` scalar
    Enum                   an enum whose values are prefixed: Mode.HOLD is MODE_HOLD
    A | B | C              a message that holds one oneof, whose members' types are called A, B and C

The first use of a pair checks that both sides have the same fields, so a contract cannot drift from its dataclass.
"""

import typing
from collections.abc import Callable
from enum import Enum
from functools import cache
from operator import attrgetter
from types import NoneType, UnionType
from typing import Any, TypeVar

from google.protobuf.descriptor import Descriptor, FieldDescriptor
from google.protobuf.message import Message

from planproof_core.errors import BadInput

M = TypeVar("M", bound=Message)
T = TypeVar("T")
_Convert = Callable[[Any], Any]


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
    fields = [_field(hints[name], descriptor.fields_by_name[name]) for name in names]
    writers = [(name, write) for name, (write, _) in zip(names, fields, strict=True)]
    readers = [read for _, read in fields]

    def write(value: Any) -> dict[str, Any]:
        return {name: convert(getattr(value, name)) if convert else getattr(value, name) for name, convert in writers}

    return write, lambda message: cls(*[read(message) for read in readers])


def _field(hint: Any, field: FieldDescriptor) -> tuple[_Convert | None, _Convert]:
    """How to convert the attribute (None: as it is), and how to read the field from its message."""
    name, get = field.name, attrgetter(field.name)
    options = typing.get_args(hint)
    if field.is_repeated:
        if (pair := _value(options[0], field)) is None:
            return None, lambda message: tuple(get(message)[:])
        write_item, read_item = pair
        return (lambda items: list(map(write_item, items))), lambda message: tuple(map(read_item, get(message)[:]))
    if NoneType in options:
        (present,) = (option for option in options if option is not NoneType)
        write, read = _value(present, field) or (_same, _same)
        return (
            lambda value: None if value is None else write(value),
            lambda message: read(get(message)) if message.HasField(name) else None,
        )
    if (pair := _value(hint, field)) is None:
        return None, get
    write, read = pair
    return write, lambda message: read(get(message))


def _value(hint: Any, field: FieldDescriptor) -> tuple[_Convert, _Convert] | None:
    if field.message_type is not None:
        return _converters(hint, field.message_type)
    if field.enum_type is None:
        return None
    assert issubclass(hint, Enum)
    prefix = field.enum_type.values[0].name.removesuffix("UNSPECIFIED")
    numbers = {member.name: field.enum_type.values_by_name[prefix + member.name].number for member in hint}
    members: dict[int, Enum] = {number: hint[name] for name, number in numbers.items()}

    def read(number: int) -> Enum:
        try:
            return members[number]
        except KeyError:
            raise BadInput(f"{field.full_name} is unset or unknown.") from None

    return lambda member: numbers[member._name_], read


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


def _same(value: Any) -> Any:
    return value
