"""Files to frames and back, and safe writes."""
