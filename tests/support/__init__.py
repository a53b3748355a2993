"""Editors, agents and servers that tests drive threadhost with."""
