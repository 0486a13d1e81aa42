"""Using the site as a browser does."""
