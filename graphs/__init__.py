"""The shipped graphs, as YAML files."""
