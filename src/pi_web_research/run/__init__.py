"""What one run has and does: its limits, its searches and reads, and its record."""
