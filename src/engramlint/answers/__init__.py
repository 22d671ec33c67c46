"""Answers to findings, as edits that splice text."""
