"""The stored audit trail and the reports on it. The audit service writes it; others read it through here."""
