"""Where environments come from: the presets, drawing a tier, and folders that people write."""
