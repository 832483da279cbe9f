# As `track`, but the lips are placed by deformable templates.
nodes:
  clip:      {use: media-file}
  mouth:     {use: track-mouth, in: clip.video, rest: 0}
  archetype: {use: archetype-classifier, in: mouth.image, templates: shipped}
  contour:   {use: template-fitter, in: {image: mouth.image, match: archetype}}
  lips:      {use: contour-placer, in: {contour: contour, placement: mouth.placement}}
  cavity:    {use: cavity-size, in: lips}
  centre:    {use: centre-refiner, in: {centre: mouth.centre, contour: lips}}
outputs: [mouth.face, mouth.eyes, centre, mouth.image, lips, cavity]
