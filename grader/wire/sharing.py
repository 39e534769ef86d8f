"""Keeps mutable values in step between a pytest file's process and the student's process.

If a test calls `sort_in_place(items)`, the student's function changes a copy of `items` in another
process, and the test must see the change. A *conversation* is the exchange of messages that
arranges this. `runtime/pytest_host/host/connection.py` subclasses `Conversation` for the test's
side, and `worker/remote/handles.py` for the student's side.

Each side has a table of the mutable objects that have been sent, under the same numbers. A message
that carries the list `[1, 2]` looks like `{"root": {"ref": 1}, "changed": [[1, "list", [1, 2]]],
"dropped": []}`. `root` is the value, `changed` has the *state* (class name and contents) of each
new or changed object, and `dropped` lists the objects that the sender no longer uses.

A *tree* is a value's JSON form. A value that cannot be copied, such as an object of a student's
class, stays where it is, and the other side gets a *handle* that refers to it.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Collection
from typing import Any

from grader.wire import codecs, shared_data
from grader.wire.decode import Decoder
from grader.wire.encode import MAX_ITEMS, Encoder
from grader.wire.snapshots import Snapshots

_CONTAINERS: dict[str, type] = {
    kind.__name__: kind
    for kind in (list, dict, set, deque, bytearray, Counter, OrderedDict, defaultdict)
}
_MUTABLE = frozenset(_CONTAINERS.values())
_DATA = "data"  # in place of a class's name, in the state of an array or a table
Convert = Callable[[Any], Any]
REFUND_SECONDS = 0.05
"""Time spent on messages is not the student's, and is given back in amounts of this size."""
# A sweep is a search for unused objects. It is due after about this many messages at most.
_SWEEP_EVERY = 64


class Conversation(ABC):
    """One side's table of shared objects, and the messages that keep it in step."""

    def __init__(self, provided: Collection[str], load: Callable[[str], Any]) -> None:
        """`provided` names the modules that staff hand out, and `load` imports such a module."""
        self.provided = provided
        self.load = load
        self.shared: dict[int, Any] = {}
        # The reverse of `shared`: each object's number, by its `id()`.
        self.numbers: dict[int, int] = {}
        # What each object contained when the other side last heard of it.
        self._snapshots = Snapshots(self.shared)
        self._count = 0
        self._until_sweep = 0.0  # parts that may cross before unused objects are looked for
        self._swept_size = 0

    @abstractmethod
    def handle(self, value: Any, write: Convert) -> Any:
        """Returns a handle's JSON for a value that stays here. `write` encodes a nested value."""

    @abstractmethod
    def stays(self, value: Any) -> bool:
        """Whether a value that could be copied gets a handle all the same."""

    @abstractmethod
    def resolve(self, body: Any, read: Convert) -> Any:
        """Returns the value that a received handle stands for. `read` decodes a nested value."""

    def pack(self, value: Any) -> dict[str, Any]:
        """The message that carries a value, and all changes since the last one."""
        touched = self._snapshots.changed()
        writer = _Writer(self, touched)
        try:
            root = writer.tree(value, 0)
            # `writer.pending` grows during this loop, as states refer to further new objects.
            changed = [[number, *writer.state(self.shared[number])] for number in writer.pending]
        except BaseException:
            # No message is sent, so forget the new objects that the other side never heard of.
            self._drop(writer.pending[len(touched) :])
            raise
        self._note(changed)
        return {"root": root, "changed": changed, "dropped": self._sweep()}

    def unpack(self, message: dict[str, Any]) -> Any:
        """Applies the other side's changes, and returns its value."""
        states = {number: [name, body] for number, name, body in message["changed"]}
        value = _Reader(self).graph(message["root"], states)
        for number, _, _ in message["changed"]:
            self.numbers[id(self.shared[number])] = number
            self._count = max(self._count, number + 1)
        self._note(message["changed"])
        self._drop(message["dropped"])
        return value

    def share(self, value: Any) -> int:
        """Adds an object to the table, and returns its number."""
        self._count += 1
        self.shared[self._count], self.numbers[id(value)] = value, self._count
        return self._count

    def _note(self, states: list[list[Any]]) -> None:
        """Takes snapshots of objects just sent or received, which brings the next sweep closer."""
        for number, _, body in states:
            self._snapshots.note(number)
            self._until_sweep -= len(body) + 1

    def _sweep(self) -> list[int]:
        """If a sweep is due, drops the objects that this side no longer uses and lists them.

        A sweep visits the whole table, so a larger table waits for more traffic between sweeps.
        """
        self._until_sweep -= self._swept_size / _SWEEP_EVERY
        if self._until_sweep > 0 or not self.shared:
            return []
        unused = self._snapshots.unused(self.numbers)
        self._drop(unused)
        self._swept_size = self._snapshots.size()
        self._until_sweep = self._swept_size / 2
        return unused

    def _drop(self, numbers: list[int]) -> None:
        for number in numbers:
            self.numbers.pop(id(self.shared.pop(number, None)), None)
            self._snapshots.forget(number)


class _Writer(Encoder):
    """Encodes one message. Mutable objects become references into the shared table."""

    def __init__(self, conversation: Conversation, touched: list[int]) -> None:
        super().__init__(conversation.provided)
        # How many items the message may hold: twice the limit for a single value.
        self.room = 2 * MAX_ITEMS
        self.conversation = conversation
        self.pending = list(touched)  # the objects whose state has to be sent
        self.data: dict[int, Any] = {}  # the trees of arrays and tables, by id()

    def tree(self, value: Any, depth: int) -> Any:
        kind = type(value)
        if kind in _MUTABLE:
            return self.link(value)
        if kind is str or kind is int or kind is tuple or value is None:  # most values are these
            return super().tree(value, depth)
        if shared_data.is_data(value):
            return self.link(value) if self._can_share(value) else self.foreign(value, depth)
        if self.conversation.stays(value) or shared_data.stays(kind):
            return self.foreign(value, depth)
        return super().tree(value, depth)

    def _can_share(self, data: Any) -> bool:
        """Whether an array or a pandas object is already shared, or can be copied whole."""
        if id(data) in self.conversation.numbers:
            return True
        self.data[id(data)] = shared_data.whole_tree(data, self.provided)
        return self.data[id(data)] is not None

    def link(self, instance: object) -> Any:
        """Returns a reference to an object, and queues the object's state if the object is new."""
        number = self.conversation.numbers.get(id(instance))
        if number is None:
            number = self.conversation.share(instance)
            self.pending.append(number)
        return {"ref": number}

    def state(self, instance: Any) -> list[Any]:
        """Returns an object's class name and encoded contents."""
        kind = type(instance)
        if shared_data.is_data(instance):
            tree = self.data.get(id(instance)) or Encoder(self.provided).encode(instance)
            return [_DATA, [tree]]
        if kind not in _MUTABLE:
            return super().state(instance)
        if kind is deque and instance.maxlen is not None:
            return [f"deque {instance.maxlen}", self.items(instance, 0)]
        body = self.pairs(instance, 0) if issubclass(kind, dict) else self.items(instance, 0)
        if kind is defaultdict:
            body.append(self.tree(instance.default_factory, 0))
        return [kind.__name__, body]

    def foreign(self, value: Any, depth: int) -> Any:
        """Encodes a value that cannot be copied as a handle."""
        return {"handle": self.conversation.handle(value, lambda part: self.tree(part, depth + 1))}


class _Reader(Decoder):
    """Decodes one message, and updates this side's shared objects in place."""

    def __init__(self, conversation: Conversation) -> None:
        super().__init__(conversation.load, libraries=codecs.OPTIONAL_LIBRARIES)
        self.conversation = conversation
        self.linked = conversation.shared

    def graph(self, root: Any, states: dict[int, list[Any]]) -> Any:
        """Applies the states and decodes `root`.

        Arrays and pandas objects refer to no other shared object, so they are decoded first.
        """
        for number, (name, body) in list(states.items()):
            if name == _DATA:
                data = Decoder(self.load, libraries=self.libraries).decode(body[0])
                self.linked[number] = shared_data.updated(self.linked.get(number), data)
                del states[number]
        return super().graph(root, states)

    def blank(self, name: str) -> Any:
        """Makes an empty object to `fill` later, so that objects can form cycles."""
        match name.split():
            case ["deque", limit]:
                return deque(maxlen=int(limit))
        return _CONTAINERS[name]() if name in _CONTAINERS else super().blank(name)

    def fill(self, instance: Any, body: list[Any], depth: int) -> None:
        """Replaces an object's contents with the contents in the message."""
        kind = type(instance)
        if kind in _MUTABLE:
            if kind is defaultdict:
                instance.default_factory = self.value(body.pop(), depth)
            content: Any
            if issubclass(kind, dict):
                content, add = self.mapping(body, depth), instance.update
            elif kind is set:
                content, add = self.keys(body, depth), instance.update
            else:
                content, add = self.items(body, depth), instance.extend
            instance.clear()
            add(content)
        else:
            getattr(instance, "__dict__", {}).clear()
            super().fill(instance, body, depth)

    def keys(self, trees: Any, depth: int) -> list[Any]:
        """Decodes a dict's keys or a set's members.

        The decoder normally refuses many keys with one hash, which would make it very slow. Handles
        are exempt, because a time limit can stop the stand-ins that they become.
        """
        if all(type(tree) is dict and "handle" in tree for tree in trees):
            return self.items(trees, depth)
        return super().keys(trees, depth)

    def tagged(self, tag: str, body: Any, depth: int) -> Any:
        if tag == "handle":
            return self.conversation.resolve(body, lambda part: self.value(part, depth + 1))
        return super().tagged(tag, body, depth)
