"""Stores the audit stream once, with daily counts for reports, and for no longer than the settings say."""
