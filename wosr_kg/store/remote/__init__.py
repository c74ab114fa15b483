"""A SPARQL 1.1 endpoint as a store."""

from wosr_kg.store.remote.credentials import Credentials
from wosr_kg.store.remote.store import RemoteStore

__all__ = ["Credentials", "RemoteStore"]
