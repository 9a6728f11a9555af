"""What the built-in shop's parts for staff have in common: reading listings and sales, and applying changes."""
