"""Plays agents through envd and sandboxd: one seat, a smoke test, a heat or a gauntlet."""
