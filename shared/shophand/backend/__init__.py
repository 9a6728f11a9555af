"""The contract between Shophand and a shop's own systems, split by capability."""
