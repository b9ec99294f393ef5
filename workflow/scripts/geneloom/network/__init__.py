"""Direct associations between features: the PC-stable skeleton, and the statistics around it."""
