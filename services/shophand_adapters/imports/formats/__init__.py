"""One module for each kind of catalog file, declaring a `Format`."""
