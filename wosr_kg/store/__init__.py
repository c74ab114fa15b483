"""Asking and writing a store, embedded or remote, and the SPARQL that is sent."""
