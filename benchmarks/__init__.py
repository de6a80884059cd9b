"""Speed, measured as ratios. docs/speed.md has the method and the figures."""
