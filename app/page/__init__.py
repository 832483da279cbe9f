"""The page that listens, teaches and corrects, and its server."""
