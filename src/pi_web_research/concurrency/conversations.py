"""State for each conversation, bounded for a server that lives through millions of them."""

from collections import OrderedDict
from collections.abc import Callable
from typing import Generic, TypeVar

T = TypeVar("T")

# More than one process serves at a time, and a few megabytes at most.
CAPACITY = 4096


class Conversations(Generic[T]):
    """The state of the conversations that were used most recently."""

    def __init__(self, new: Callable[[], T]) -> None:
        self._new = new
        self._states: OrderedDict[str | None, T] = OrderedDict()

    def use(self, conversation_id: str | None) -> T:
        """A conversation's state, which from now on is the last to be forgotten."""
        state = self._states[conversation_id] = self.peek(conversation_id)
        self._states.move_to_end(conversation_id)
        if len(self._states) > CAPACITY:
            self._states.popitem(last=False)
        return state

    def peek(self, conversation_id: str | None) -> T:
        """A conversation's state, or a new one that is not kept."""
        return self._states.get(conversation_id) or self._new()
