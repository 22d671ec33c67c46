"""Telling new findings from old ones: against a commit, or against a baseline."""
