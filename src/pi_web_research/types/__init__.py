"""The values that pass between the stages. Nothing here does any I/O."""
