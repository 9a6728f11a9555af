"""The tools of the ticketing pack."""
