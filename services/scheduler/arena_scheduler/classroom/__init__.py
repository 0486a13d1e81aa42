"""The class table, and the console's overview of the term."""
