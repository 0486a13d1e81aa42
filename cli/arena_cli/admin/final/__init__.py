"""The final, from the draw to the grades."""
