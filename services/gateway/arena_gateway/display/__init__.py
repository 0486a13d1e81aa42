"""Turns results and docs into what pages show."""
