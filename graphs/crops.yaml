# Steady mouth images of any size, without the lip contour. `track` runs it for `--crops` alone.
nodes:
  clip:  {use: media-file}
  mouth: {use: track-mouth, in: clip.video, rest: 0}
outputs: [mouth.face, mouth.eyes, mouth.centre, mouth.image]
