"""Turns records and a design into HTML."""
