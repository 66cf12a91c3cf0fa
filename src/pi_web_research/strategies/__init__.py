"""The ways from a run to a report. Each is one function, in a file of its own."""
