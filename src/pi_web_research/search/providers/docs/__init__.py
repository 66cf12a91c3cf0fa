"""The provider behind `--docs`."""
