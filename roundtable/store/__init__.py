"""The journal, its blobs and the disposable index."""
