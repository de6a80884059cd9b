"""A project's rows and definitions in other tools' formats."""
