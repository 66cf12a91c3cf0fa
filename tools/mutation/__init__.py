"""The mutation gate: a change passes when the tests catch enough of mutmut's faults in it."""


class GateError(Exception):
    """The gate fails without a score. The message names the cause."""
