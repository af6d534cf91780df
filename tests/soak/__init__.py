"""Seeded turns with every kind of fault, over all three transports with `--db`."""
