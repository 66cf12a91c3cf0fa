"""The texts that `verify` checks: finding them, reading them, and reading what they link."""
