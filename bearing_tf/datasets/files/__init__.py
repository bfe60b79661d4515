"""A user's own files: formats, tables, clocks, folders and manifests."""
