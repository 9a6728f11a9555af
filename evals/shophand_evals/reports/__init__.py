"""What a run found, as figures, verdicts and files."""
