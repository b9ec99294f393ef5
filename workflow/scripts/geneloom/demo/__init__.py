"""A seeded, simulated study whose genes, counts and network are known."""
