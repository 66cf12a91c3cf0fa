"""One run: its budget, spending, evidence and log, and the steps that strategies take."""
