"""Grades: the sheet, staff's changes to it, its release and exports, and regrade requests."""
