# The default graph: a network for each stream, weighed from moment to moment by its reliability.
nodes:
  clip:     {use: media-file}
  spectrum: {use: filterbank, in: clip.audio}
  heard:    {use: state-network, in: spectrum, step: 0.02, static: 0.4, dropout: 0.2}
  mouth:    {use: track-mouth, in: clip.video}
  dct:      {use: dct, in: mouth.image, coefficients: 70, symmetric: false}
  aligned:  {use: rate-aligner, in: dct, delay: 0.06}
  seen:
    use: state-network
    in: aligned
    before: 0.06
    after: 0.06
    step: 0.03
    stride: 2       # 50 a second is still twice the picture's rate
    width: 512
    depth: 3
    effort: 1.5
    strangest: 12   # a covered mouth is about 20, and a stranger's about 4
  fused:    {use: stream-weigher, in: {audio: heard, lips: seen}}
  search:   {use: viterbi-decoder, in: fused.scores, beam: 120, pause: 0.25, sharpness: 0.2}
  words:    {use: word-judge, in: search}
outputs: [words]
