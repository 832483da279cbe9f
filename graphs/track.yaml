# Where the face, eyes and mouth are in each frame.
nodes:
  clip:  {use: media-file}
  mouth: {use: find-mouth, in: clip.video}
outputs: {face: mouth.face, eyes: mouth.eyes, mouth: mouth.centre}
