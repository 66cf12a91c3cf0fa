"""Numbers, amounts, versions and dates: finding them, and telling when two are the same."""
