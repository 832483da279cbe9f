# From pictures to steady mouth images, as in the Hough paper. Used as a node.
inputs: [video]
nodes:
  face:    {use: face-tracker, in: video}
  pupils:  {use: eye-locator, in: {video: video, face: face}}
  eyes:    {use: eye-smoother, in: {eyes: pupils, face: face}}
  upright: {use: face-normaliser, in: {video: video, eyes: eyes}}
  centre:  {use: hough-mouth, in: {image: upright.image, placement: upright.placement}}
  anchor:  {use: mouth-anchor, in: {video: video, eyes: eyes, mouth: centre}}
  crop:    {use: mouth-cropper, in: {video: video, anchor: anchor}}
outputs: [crop.image, crop.placement, face, eyes, centre]
