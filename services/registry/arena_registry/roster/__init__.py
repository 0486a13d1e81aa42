"""The class list, and its links to accounts."""
