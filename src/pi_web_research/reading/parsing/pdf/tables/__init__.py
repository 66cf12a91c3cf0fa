"""Tables: finding them by their ruled lines or by cells that line up, and reading their cells."""
