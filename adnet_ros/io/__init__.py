"""Frames, image messages, box files and drawing."""
