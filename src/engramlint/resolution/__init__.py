"""Settling conflicts, by a person's decision or by a policy."""
