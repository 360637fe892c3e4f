"""Merge bracketed exposures into one ghost-free HDR image."""
