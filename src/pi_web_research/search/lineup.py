"""Moved to `search.inventory`."""

from pi_web_research.search.inventory import Inventory, ProviderStatus

__all__ = ["Inventory", "ProviderStatus"]
