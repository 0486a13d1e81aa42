"""The ways into an account from a browser: links, GitHub, the campus and invitations."""
