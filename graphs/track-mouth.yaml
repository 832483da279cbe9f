# From pictures to steady mouth images, by learnt facial points. Used as a node.
inputs: [video]
nodes:
  points: {use: landmark-tracker, in: video}
  anchor: {use: mouth-anchor, in: {video: video, eyes: points.eyes, mouth: points.mouth}}
  crop:   {use: mouth-cropper, in: {video: video, anchor: anchor}}
outputs:
  image: crop.image
  placement: crop.placement
  face: points.face
  eyes: points.eyes
  centre: points.mouth
