"""Measure the healer for lists on folders of cases."""
