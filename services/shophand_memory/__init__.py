"""Extracts, corrects and erases typed facts about a person."""
