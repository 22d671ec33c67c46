"""Scoring ahead of time, so that `check` finds the work done."""
