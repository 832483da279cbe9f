# Where the face, eyes, mouth and lips are in each frame.
nodes:
  clip:   {use: media-file}
  mouth:  {use: track-mouth, in: clip.video, rest: 0}
  lips:   {use: lip-network, in: {video: clip.video, eyes: mouth.eyes, mouth: mouth.centre}}
  cavity: {use: cavity-size, in: lips.contour}
  centre: {use: centre-refiner, in: {centre: mouth.centre, contour: lips.contour}}
outputs: [mouth.face, mouth.eyes, centre, mouth.image, lips.contour, lips.outline, cavity]
