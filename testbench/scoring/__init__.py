"""Scores a tool that runs in another process and sees only the served pages and its data repo."""
