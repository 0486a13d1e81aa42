"""What REST and the pages show. Only staff's own pages show a field that is not named here."""
