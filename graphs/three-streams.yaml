# Sound, appearance and shape, decoded as three streams.
extends: hough-dct
nodes:
  archetype: {use: archetype-classifier, in: mouth.image, templates: shipped}
  contour:   {use: template-fitter, in: {image: mouth.image, match: archetype}}
  cavity:    {use: cavity-size, in: contour}
  sizes:     {use: rate-aligner, in: cavity, delay: 0.06}
  centred:   {use: mean-normaliser, in: sizes, prior: 0.1, memory: 1}
  shape:     {use: deltas, in: centred, width: 5}
  words:
    in: {audio: sound, lips: lips, shape: shape}
    weights: {audio: 0.5, lips: 0.3, shape: 0.2}
