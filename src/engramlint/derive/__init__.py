"""Detectors that users write in YAML, the records that they make, and V302's second opinion."""
