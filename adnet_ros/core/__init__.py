"""Geometry, settings, weights and runtimes that every network shares."""
