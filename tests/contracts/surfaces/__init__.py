"""Each module's `facts()` gives pairs of a thing, and a fact about it that programs can rely on."""
