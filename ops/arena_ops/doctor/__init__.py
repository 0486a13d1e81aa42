"""The checks of whether a machine is fit to grade."""
