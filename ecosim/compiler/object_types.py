"""numba's types for Python classes. Compiled code can use their methods, properties and operators as Python does."""

import inspect
import operator
from collections.abc import Callable, Sequence
from difflib import get_close_matches
from types import FunctionType
from typing import Any

from numba import types
from numba.core import errors
from numba.core.registry import cpu_target
from numba.core.typing import templates
from numba.extending import lower_getattr_generic, lower_setattr_generic, register_model

from ecosim.compiler.routines import Callee, DispatcherCallee, Routine, routine

# Types outlive a compilation, but the globals that a method reads may change. So each compilation empties this first.
users_methods: dict[FunctionType, Routine] = {}


class ObjectType(types.Type):  # type: ignore[misc]
    """numba's type for a Python class. A subclass says which fields there are, and how each is read and written."""

    python_class: type

    def field_type(self, name: str) -> Any:
        """numba's type for a field, or None if there is no such field."""
        raise NotImplementedError

    def read(self, context: Any, builder: Any, this: Any, name: str) -> Any:
        raise NotImplementedError

    def write(self, context: Any, builder: Any, this: Any, name: str, value: Any) -> None:
        raise errors.TypingError(f"{self.python_class.__name__}.{name} can only be read")

    def assignment(self, name: str, index: Any, value: Any) -> Callable[..., None] | None:
        """The code generator for `this.name = value` or `this.name[index] = value`, or None to leave it to numba."""
        return None

    def setter(self, name: str, value: Any) -> Callable[..., None] | None:
        """The code generator for `this.name = value`, if `name` is a property that can be written."""
        if not (isinstance(member := self.member(name), property) and (callee := self.callee(member.fset))):
            return None
        callee.signature(cpu_target.typing_context, (self, value), {})
        return lambda context, builder, this, _, given: callee.emit(context, builder, [self, value], [this, given])

    def member(self, name: str) -> Any:
        return inspect.getattr_static(self.python_class, name, None)

    def callee(self, member: Any) -> Callee | None:
        """A method, or the function behind a property, in the form that compiled code can call."""
        function = member.fget if isinstance(member, property) else member
        if isinstance(function, FunctionType):
            return routine(function, users_methods, is_method=True)
        return (
            function
            if isinstance(function, Callee)
            else DispatcherCallee(function)
            if hasattr(function, "py_func")
            else None
        )


class BoundMethodType(types.BoundFunction):  # type: ignore[misc]
    """numba's type for `this.method`, before it is called."""

    def __init__(self, this: ObjectType, name: str) -> None:
        self.this, self.typing_key = this, name
        types.Type.__init__(self, f"{this}.{name}")

    @property
    def callee(self) -> Any:
        return self.this.callee(self.this.member(self.typing_key))

    @property
    def key(self) -> tuple[Any, ...]:
        return self.this, self.typing_key

    def get_call_type(self, context: Any, arguments: Sequence[Any], named: Any) -> Any:
        signature = self.callee.signature(context, (self.this, *arguments), named)
        if signature.pysig:
            return signature.as_method()
        return templates.signature(signature.return_type, *signature.args[1:], recvr=self.this)

    def get_call_signatures(self) -> tuple[list[Any], bool]:
        return [], True

    def get_impl_key(self, signature: Any) -> Any:
        return self.callee.implementation(signature)


register_model(BoundMethodType)(lambda models, method: models[method.this])


@templates.infer_getattr
class _Attributes(templates.AttributeTemplate):  # type: ignore[misc]
    key = ObjectType

    def generic_resolve(self, this: ObjectType, name: str) -> Any:
        if (kind := this.field_type(name)) is not None:
            return kind
        if callee := this.callee(member := this.member(name)):
            if isinstance(member, property):
                return callee.signature(self.context, (this,), {}).return_type
            return BoundMethodType(this, name)
        known = [
            each for each in (*dir(this.python_class), *getattr(this.python_class, "__fields__", ())) if each[0] != "_"
        ]
        hint = "".join(f"; did you mean '{near}'?" for near in get_close_matches(name, known, n=1))
        raise errors.TypingError(f"{this.python_class.__name__} has no field or method '{name}'{hint}")


@lower_getattr_generic(ObjectType)  # type: ignore[untyped-decorator]
def get_attribute(context: Any, builder: Any, this: Any, value: Any, name: str) -> Any:
    if this.field_type(name) is None:
        return this.callee(this.member(name)).emit(context, builder, [this], [value])
    return this.read(context, builder, value, name)


@lower_setattr_generic(ObjectType)  # type: ignore[untyped-decorator]
def _set(context: Any, builder: Any, signature: Any, values: Sequence[Any], name: str) -> None:
    this, given = signature.args
    this.write(context, builder, values[0], name, context.cast(builder, values[1], given, this.field_type(name)))


def _add_operator(function: Callable[..., Any], method: str, reflected: str = "") -> None:
    """Make an operator call a method. `reflected` names the method of the right operand, such as `__radd__`."""

    def callee_for(arguments: Sequence[Any]) -> Callee | None:
        for this, name in zip(arguments, (method, reflected), strict=False):
            if isinstance(this, ObjectType) and name and (callee := this.callee(this.member(name))):
                return callee if name == method else routine(_REFLECTIONS[reflected], is_method=True)
        return None

    @templates.infer_global(function)
    class Operator(templates.AbstractTemplate):  # type: ignore[misc]
        def generic(self, arguments: Sequence[Any], named: Any) -> Any:
            callee = callee_for(arguments)
            return callee and callee.signature(self.context, arguments, named)

        def get_impl_key(self, signature: Any) -> Any:
            callee = callee_for(signature.args)
            return callee and callee.implementation(signature)


_REFLECTIONS: dict[str, Any] = {
    "__radd__": lambda left, right: right.__radd__(left),
    "__rsub__": lambda left, right: right.__rsub__(left),
    "__rmul__": lambda left, right: right.__rmul__(left),
}

for _name in ("add", "sub", "mul", "truediv"):
    for _function in (getattr(operator, _name), getattr(operator, f"i{_name}")):
        _add_operator(_function, f"__{_name}__", f"__r{_name}__" if f"__r{_name}__" in _REFLECTIONS else "")
for _name in ("neg", "getitem", "setitem", "contains"):
    _add_operator(getattr(operator, _name), f"__{_name}__")
_add_operator(len, "__len__")
_add_operator(bool, "__bool__")
