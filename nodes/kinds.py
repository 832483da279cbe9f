"""What flows between the nodes.

Positions are (x, y) in pixels of the upright source picture, where (0, 0) is the centre of the
top-left pixel.
"""

import numpy as np

from lipflow.flow.stream import Kind

SAMPLE_RATE = 16_000
VIDEO_RATE = 25.0  # assumed where a length of time must be counted in frames of unknown rate

SOUND = Kind("sound", np.float32, (), standard=True)  # mono at SAMPLE_RATE; full scale is 1
VIDEO = Kind("video", object, (), standard=True)  # each a grey uint8 picture (rows, columns)
COLOUR = Kind("colour video", object, (), standard=True)  # each RGB uint8 (rows, columns, 3)
BOX = Kind("box", np.float64, (4,), standard=True)  # x, y, width, height
EYES = Kind("eyes", np.float64, (2, 2), standard=True)  # the picture's left eye first
POINT = Kind("point", np.float64, (2,), standard=True)
PLACEMENT = Kind("placement", np.float64, (2, 3), standard=True)  # an image's map to the picture
IMAGE = Kind("image", np.uint8)  # grey, of one size throughout
MATCH = Kind("archetype match", object, ())  # a template, and where to start it
CONTOUR = Kind("contour", np.float64, (12, 2))  # left corner, upper lip, right corner, lower lip
OUTLINE = Kind("outline", np.float64, (12, 2), standard=True)  # the same on the lips' outer edges
VISIBILITY = Kind("visibility", np.float64, (), standard=True)  # the share of the mouth in view
FACES = Kind("faces", object, (), standard=True)  # each a list of `Sighting`s
FEATURES = Kind("features", np.float32)  # a vector
SCORES = Kind("state scores", np.float32, ())  # a log-likelihood for each of the stream's units
WORDS = Kind("words", object, ())  # each a `Sentence`, timed at the moment it was decided
