# The default graph.
extends: hough-dct
