"""From sound and mouth images to feature vectors."""
