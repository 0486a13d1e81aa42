"""`arena verify`: checks a final's bundle offline."""
