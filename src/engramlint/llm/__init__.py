"""Asking a chat model at an endpoint that the user named. Knows nothing of engrams."""
