"""Reaching a server or a model that the user named, by the rules that hold for stores and for look-up."""

from wosr_kg.names.embedding import EmbeddingModel
from wosr_kg.store.addresses import endpoint_url, refuse_mistyped_url, shown, with_urls_shown
from wosr_kg.store.remote.credentials import Credentials
from wosr_kg.store.remote.http import HttpClient, RefusedError

__all__ = ["EmbeddingModel", "RefusedError", "http_client", "refuse_mistyped_url", "shown", "with_urls_shown"]


def http_client(url: str) -> HttpClient:
    """A client for a server that is no source. It has credentials only if `WOSR_AUTH_ORIGIN` names it.

    Raises `UsageError` for a URL that cannot be right.
    """
    return HttpClient(endpoint_url(url).partition("?")[0].rstrip("/"), Credentials.from_environment([]))
