"""Parser processes that outlast a test, since one takes half a second to load its libraries."""

import threading
from contextlib import suppress

from pi_web_research.concurrency.processes import Worker


class ReusedWorker(Worker):
    """Takes over a process that an earlier test left idle. One that is at work is really killed."""

    def __init__(self, spares):
        super().__init__()
        self._spares, self._is_idle, self._handover = spares, False, threading.Lock()

    def call(self, function, *arguments):
        with self._handover:
            self._is_idle = False
            if not (self._process or self._is_killed):
                with suppress(IndexError):
                    self._process = self._spares.pop()
        result = super().call(function, *arguments)
        self._is_idle = True
        return result

    def kill(self):
        with self._handover:
            if self._is_idle and not self.has_ended:
                self._spares.append(self._process)
                self._process = None
            super().kill()
