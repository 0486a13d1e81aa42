"""How services talk to each other: gRPC over mutual TLS, and its messages."""
