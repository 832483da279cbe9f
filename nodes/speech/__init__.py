"""From feature vectors to words."""
