"""The final's sealed environments and its bundle: their formats, and verifying them."""
