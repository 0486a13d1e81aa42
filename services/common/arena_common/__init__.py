"""What every service needs in order to start. Nothing here is about Othello."""
