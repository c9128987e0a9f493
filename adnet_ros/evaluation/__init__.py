"""Replaying recordings, scoring the results, and reports."""
