"""Heal a table that has many records on a page: find the records, derive their columns, assign all fields at once."""
