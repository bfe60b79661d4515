"""The papers' protocols and ours. Each takes data and returns a tidy table."""
