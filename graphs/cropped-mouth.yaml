# Mouth images from clips that show only a mouth. Used as a node.
inputs: [video]
nodes:
  anchor: {use: whole-picture, in: video}
  crop:   {use: mouth-cropper, in: {video: video, anchor: anchor.anchor}}
outputs: [crop.image, crop.placement, anchor.face, anchor.eyes, anchor.centre]
