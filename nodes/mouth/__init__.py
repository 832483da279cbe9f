"""From a face to mouth images and lip contours."""
