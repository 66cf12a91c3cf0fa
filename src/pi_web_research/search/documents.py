"""Documents that come from providers: those that they hold, and those of hosted readers."""

import logging

from pi_web_research.reading.hosted import Meter
from pi_web_research.search.pool import ProviderPool
from pi_web_research.search.provider import ProviderError
from pi_web_research.types.errors import ReadError
from pi_web_research.types.page import Document

logger = logging.getLogger(__name__)


async def open_local(providers: ProviderPool, url: str) -> Document | None:
    """The document, if a provider in use holds it. Raises `ReadError` if it cannot give it."""
    for client in (await providers.selection()).in_use:
        try:
            if client.holds_pages and (document := await client.open(url)):
                return document
        except ProviderError as error:
            raise ReadError(str(error)) from None
    return None


async def read_hosted(
    providers: ProviderPool, url: str, meter: Meter | None = None
) -> Document | None:
    """The page as Markdown, from the first hosted reader that can read it and be paid."""
    for client in (await providers.valid_selection()).readers:
        if client.key and meter and not meter.may_spend():
            continue
        try:
            if document := await client.read(url, meter):
                return document
        except ReadError:
            # The site refused this reader. Trying another would be evading the refusal.
            return None
        except ProviderError as error:
            logger.info("A hosted reader failed: %s (%s)", client.name, error.fault)
    return None
