"""The settings, and the file in which `pi-web-research config` saves them."""
