# The Hough paper: MFCC and DCT features, fused by a multi-stream HMM.
nodes:
  clip:       {use: media-file}
  mfcc:       {use: mfcc, in: clip.audio}
  cepstra:    {use: mean-normaliser, in: mfcc}
  sound:      {use: deltas, in: cepstra}
  # The paper searches every frame, which takes twice as long. The anchor still follows each.
  mouth:      {use: find-mouth, in: clip.video, face.rest: 0.1, centre.rest: 0.14}
  dct:        {use: dct, in: mouth.image}
  aligned:    {use: rate-aligner, in: dct, delay: 0.06}
  appearance: {use: mean-normaliser, in: aligned, prior: 0.1, memory: 1}
  lips:       {use: deltas, in: appearance, width: 5}
  words:
    use: multistream-decoder
    in: {audio: sound, lips: lips}
    weights: {audio: 0.6, lips: 0.4}
outputs: [words]
