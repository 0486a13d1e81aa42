"""What every request goes through: its caller, its input, its limits and its errors."""
