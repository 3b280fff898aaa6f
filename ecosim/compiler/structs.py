"""Structs: objects whose fields and methods Python and compiled code share."""

import functools
import inspect
from collections.abc import Sequence
from typing import Any, ClassVar, NoReturn, cast

import numpy as np
from numba import types
from numba.core import cgutils, errors
from numba.extending import NativeValue, models, register_model, unbox

from ecosim.compiler import packing
from ecosim.compiler.dependencies import Dependencies, is_built_in, source_digest
from ecosim.compiler.object_types import ObjectType
from ecosim.compiler.packing import WORD, PackedType
from ecosim.compiler.routines import Function, Native

# What the fields of users' structs held before they were last assigned. A system that is running may still have it in a
# variable, so it stays in memory until the schedule empties this list.
replaced_values: list[Any] = []


class _SharedField:
    """A field that is stored in the struct's words. Python reads back the very object that it assigned."""

    def __init__(self, default: Any) -> None:
        self.default: Any = default
        self.offset, self.name = 0, ""
        # Whether words that are all 0 will do for the default.
        self.is_empty = isinstance(default, list) or (
            not len(default) if isinstance(default, np.ndarray) else not default
        )

    @functools.cached_property
    def kind(self) -> Any:
        if isinstance(self.default, list):
            return types.Array(self.default[0].numba_type(), 1, "C", readonly=True)
        is_struct = isinstance(self.default, type)
        return self.default.numba_type() if is_struct else packing.type_of(self.default)

    @property
    def width(self) -> int:
        return (
            2 if isinstance(self.default, list) else 1 if isinstance(self.default, type) else packing.width(self.kind)
        )

    def __set__(self, struct: "Struct", value: Any) -> None:
        packed = value
        kept_alive: list[Any] = []
        if isinstance(self.default, list):
            value = tuple(value)
            packed = np.array([each._address_ for each in value], np.int64)
        elif not _is_like(value, self.default):
            wanted = (
                "a contiguous array with the type and dimensions"
                if isinstance(self.default, np.ndarray)
                else "a value with the type"
            )
            raise TypeError(f"{self.name} takes {wanted} of its default")
        for offset, word in enumerate(packing.pack(packed, kept_alive), self.offset):
            struct._integers_[offset] = word
        if struct._is_users_ and self.name in struct._kept_alive_:
            replaced_values.append(struct._kept_alive_[self.name])
        struct._kept_alive_[self.name], vars(struct)[self.name] = kept_alive, value


def _is_like(value: Any, default: Any) -> bool:
    """Whether a value has the type of a field's default. Asking numba is slow, so the usual cases avoid it."""
    if isinstance(default, type):
        return isinstance(value, default)
    if isinstance(default, np.ndarray):
        is_array = isinstance(value, np.ndarray) and value.flags.c_contiguous
        return is_array and value.dtype == default.dtype and value.ndim == default.ndim
    if isinstance(default, tuple):
        return type(value) is type(default) and len(value) == len(default) and all(map(_is_like, value, default))
    return type(value) is type(default) or packing.type_of(value) == packing.type_of(default)


class _SharedNumber(_SharedField):
    """A field that is a whole number. Compiled code may change it, so Python reads it from the words."""

    def __get__(self, struct: "Struct", owner: type) -> Any:
        return struct._integers_[self.offset]

    def __set__(self, struct: "Struct", value: Any) -> None:
        struct._integers_[self.offset] = value


class _SharedBool(_SharedNumber):
    def __get__(self, struct: "Struct", owner: type) -> Any:
        return struct._integers_[self.offset] != 0


class _SharedFloat(_SharedNumber):
    def __get__(self, struct: "Struct", owner: type) -> Any:
        return struct._floats_[self.offset]

    def __set__(self, struct: "Struct", value: Any) -> None:
        struct._floats_[self.offset] = value


def shared(default: Any) -> Any:
    """Declare a field of a `Struct`, as in `count: int = ecosim.shared(0)`.

    The field has the type of its default, which is a number, an array, or a tuple of those. For a field that holds
    another struct, give that class; for a sequence of structs, give a list with the class in it. Such a field must be
    assigned before compiled code reads it. Compiled code can assign only to numbers, but it can write into an array.
    """
    kinds: dict[type, type[_SharedField]] = {bool: _SharedBool, int: _SharedNumber, float: _SharedFloat}
    return kinds.get(type(default), _SharedField)(default)


class Struct:
    """The base of objects that a system function can be bound to, and can keep its own state in.

    Declare the fields with `shared`. Both Python and compiled code can use those fields and call the methods, so each
    method is written once.
    """

    # The names of its own attributes have an underscore at each end, so that no field of a subclass replaces one.
    _shared_: ClassVar[dict[str, _SharedField]] = {}
    # The first word is the address of the Python object.
    _width_: ClassVar[int] = 1
    _is_users_: ClassVar[bool] = False

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        own = {name: field for name, field in vars(cls).items() if isinstance(field, _SharedField)}
        for name, field in own.items():
            field.name, field.offset = name, cls._width_
            cls._width_ += field.width
        cls._shared_, cls._is_users_ = cls._shared_ | own, not is_built_in(cls)

    def __new__(cls, *_: Any, **__: Any) -> Any:
        struct = super().__new__(cls)
        words = np.zeros(cls._width_, np.int64)
        words[0] = id(struct)
        vars(struct).update(_integers_=words.data, _floats_=words.view(float).data, _kept_alive_={})
        vars(struct)["_address_"] = words.__array_interface__["data"][0]
        for name, field in cls._shared_.items():
            if field.is_empty:
                vars(struct)[name] = () if isinstance(field.default, list) else field.default
            elif not isinstance(field.default, type):
                setattr(struct, name, field.default.copy() if isinstance(field.default, np.ndarray) else field.default)
        return struct

    _address_: int
    _integers_: Any
    _floats_: Any
    _kept_alive_: dict[str, list[Any]]

    @classmethod
    def numba_type(cls) -> "StructType":
        if "_numba_type" not in vars(cls):
            cast(Any, cls)._numba_type = StructType(cls)
        return cast(StructType, vars(cls)["_numba_type"])

    @functools.cached_property
    def _numba_type_(self) -> "StructType":
        return self.numba_type()

    @property
    def _as_words_(self) -> list[int]:
        return [self._address_]

    def __reduce__(self) -> Any:
        raise TypeError(f"{type(self).__name__} holds addresses in this process, so it cannot be copied")


class StructType(ObjectType, PackedType):
    """numba's type for a struct, which is a pointer to its words.

    Its name includes a fingerprint of all the code that it leads to, so the cache's keys do too.
    """

    width = 1

    def __init__(self, python_class: type[Struct]) -> None:
        self.python_class = python_class
        fields = [(name, field.offset, str(field.kind)) for name, field in python_class._shared_.items()]
        if is_built_in(python_class):
            bases = [each.__module__ for each in python_class.__mro__ if issubclass(each, Struct)]
            fingerprint = source_digest(*bases, also=str(fields))
        else:
            fingerprint = source_digest(
                also=str(fields) + Dependencies(python_class, follows_functions=True).fingerprint
            )
        super().__init__(f"{python_class.__name__}_{fingerprint}")

    @property
    def key(self) -> type:
        return self.python_class

    def _field(self, name: str) -> _SharedField | None:
        return cast(type[Struct], self.python_class)._shared_.get(name)

    def field_type(self, name: str) -> Any:
        return (field := self._field(name)) and field.kind

    def read(self, context: Any, builder: Any, this: Any, name: str) -> Any:
        field = cast(_SharedField, self._field(name))
        words = packing.word_at(builder, this, field.offset)
        if isinstance(field, _SharedNumber):
            return packing.load_number(builder, field.kind, words, name)
        return packing.unpack(context, builder, field.kind, words)

    def write(self, context: Any, builder: Any, this: Any, name: str, value: Any) -> None:
        if isinstance(field := self._field(name), _SharedNumber):
            packing.store_number(
                context, builder, field.kind, packing.word_at(builder, this, field.offset), name, value
            )
        else:
            super().write(context, builder, this, name, value)

    def unpack(self, context: Any, builder: Any, words: Any) -> Any:
        return builder.inttoptr(packing.load_word(builder, words), WORD.as_pointer())


register_model(StructType)(lambda manager, kind: models.PrimitiveModel(manager, kind, WORD.as_pointer()))


@unbox(StructType)  # type: ignore[untyped-decorator]
def _unbox(kind: StructType, struct: Any, boxing: Any) -> Any:
    number = boxing.pyapi.object_getattr_string(struct, "_address_")
    address = boxing.pyapi.long_as_longlong(number)
    boxing.pyapi.decref(number)
    return NativeValue(boxing.builder.inttoptr(address, WORD.as_pointer()))


def address_of(kernel: Any, argument_types: tuple[Any, ...]) -> int:
    """Compile or load a kernel for these types, and return the address for `call_by_address`."""
    kernel.compile(argument_types)
    compiled = kernel.overloads[argument_types]
    return int(compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name))


def call_by_address(context: Any, builder: Any, kind: Any, struct: Any, field: str, *more: tuple[Any, Any]) -> Any:
    """Generate a call of the compiled function whose address is in that field of a struct.

    Its arguments are the struct, and then `more`, each as a type and a value.
    It follows numba's own calling convention, through which an exception passes.
    """
    convention, (kinds, values) = context.call_conv, zip((kind, struct), *more, strict=True)
    pointer = convention.get_function_type(types.none, kinds).as_pointer()
    function = builder.inttoptr(kind.read(context, builder, struct, field), pointer)
    status, _ = convention.call_function(builder, function, types.none, kinds, values)
    with cgutils.if_unlikely(builder, status.is_error):
        convention.return_status_propagate(builder, status)
    return context.get_dummy_value()


def call_python(
    context: Any, builder: Any, address: Any, method: str, kinds: Sequence[Any], values: Sequence[Any]
) -> Any:
    """Generate a call of a method of the Python object at an address. An exception passes up through compiled code.

    The method takes numbers and text, and returns an int, or None for 0.
    """
    api = context.get_python_api(builder)
    lock = api.gil_ensure()
    arguments = [_as_object(context, builder, api, kind, value) for kind, value in zip(kinds, values, strict=True)]
    result = api.call_method(builder.inttoptr(address, api.pyobj), method, arguments)
    for argument in arguments:
        api.decref(argument)
    with cgutils.if_unlikely(builder, cgutils.is_null(builder, result)):
        api.gil_release(lock)
        context.call_conv.return_exc(builder)
    number = cgutils.alloca_once_value(builder, WORD(0))
    with builder.if_then(builder.icmp_unsigned("!=", result, api.borrow_none())):
        builder.store(api.long_as_longlong(result), number)
    api.decref(result)
    api.gil_release(lock)
    return builder.load(number)


def _as_object(context: Any, builder: Any, api: Any, kind: Any, value: Any) -> Any:
    if kind == types.unicode_type:
        text = cgutils.create_struct_proxy(kind)(context, builder, value)
        return api.string_from_kind_and_data(text.kind, text.data, text.length)
    if isinstance(kind, types.Boolean):
        return api.bool_from_bool(value)
    if isinstance(kind, types.Float):
        return api.float_from_double(context.cast(builder, value, kind, types.float64))
    return api.long_from_longlong(context.cast(builder, value, kind, types.int64))


def in_python(method: Function) -> Function:
    """Mark a method of a `Struct` that always runs as Python, even when compiled code calls it.

    Use it for what is seldom needed, such as making an array larger. The method takes numbers and text, and may return
    an int. Annotate one that always raises with `NoReturn`, which lets the loop around it run faster.
    """
    count = len(inspect.signature(method).parameters) - 1

    def define(this: StructType, *kinds: Any) -> Any:
        kinds = tuple(map(types.unliteral, kinds))
        if len(kinds) != count or not all(
            isinstance(each, types.Number | types.Boolean | types.UnicodeType) for each in kinds
        ):
            raise errors.TypingError(f"{method.__name__} takes {count} arguments, which must be numbers or text")

        def generate(context: Any, builder: Any, signature: Any, values: Sequence[Any]) -> Any:
            result = call_python(context, builder, builder.load(values[0]), method.__name__, kinds, values[1:])
            if method.__annotations__.get("return") is NoReturn:
                with builder.if_then(cgutils.true_bit):
                    context.call_conv.return_exc(builder)
            return result

        return types.int64(this, *kinds), generate

    return cast(Function, Native(method, define))
