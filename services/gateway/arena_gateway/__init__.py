"""The gateway: pages and REST. It has no database, no K and no way to run code."""
