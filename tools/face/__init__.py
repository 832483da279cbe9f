"""What the networks for faces and lips learn from, and how."""
