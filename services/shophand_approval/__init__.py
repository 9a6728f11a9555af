"""The change ledger, its policy, and the gate on `apply_change`."""
