"""The research API of Expanded Othello, on the C engine."""
