"""Connections: the address guard, proxies, `offline`, and limits on what is read."""
