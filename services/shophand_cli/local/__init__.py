"""MongoDB and Kafka on this machine, without Docker."""
