"""A seeded generator of annotated programs. `catalog.generate` is the place to start reading."""
