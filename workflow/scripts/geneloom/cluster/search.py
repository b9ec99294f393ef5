from geneloom.cluster.searching import search

__all__ = ["search"]
