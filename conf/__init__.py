"""Typed settings, sample profiles and the schemas of the tables."""
