"""From a picture to an upright face of fixed size."""
