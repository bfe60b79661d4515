"""Published data sets: fetching, loading, caching and packing them."""
