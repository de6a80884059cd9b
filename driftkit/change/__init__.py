"""Changes to a project's YAML: explaining them to a reviewer, and making them as minimal diffs."""
