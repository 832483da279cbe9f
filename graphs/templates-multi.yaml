# The template paper: words from the height and width of the oral cavity, with six templates.
nodes:
  clip:      {use: media-file}
  mouth:     {use: find-mouth, in: clip.video}
  archetype: {use: archetype-classifier, in: mouth.image, count: 6}
  contour:   {use: template-fitter, in: {image: mouth.image, match: archetype}, blend: 0.02}
  cavity:    {use: cavity-size, in: contour}
  aligned:   {use: rate-aligner, in: cavity, rate: 50}
  centred:   {use: mean-normaliser, in: aligned, prior: 0}
  lips:      {use: deltas, in: centred}
  words:     {use: multistream-decoder, in: {lips: lips}}
outputs: [words]
