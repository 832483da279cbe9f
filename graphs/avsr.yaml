# The default graph: an ear and a lip reader for anyone, and networks that learn the user's lips.
nodes:
  clip:     {use: media-file}
  spectrum: {use: filterbank, in: clip.audio, style: whisper, bands: 80, low: 0, high: 8000}
  heard:    {use: ear, in: spectrum}
  mouth:    {use: track-mouth, in: clip.video}
  read:     {use: lip-reader, in: mouth.image}
  dct:      {use: dct, in: mouth.image, coefficients: 100, symmetric: false, height: 0.85}
  aligned:  {use: rate-aligner, in: dct, delay: 0.06}
  own:      {use: phone-learner, in: aligned}
  seen:
    use: state-network
    in: aligned
    before: 0.06
    after: 0.06
    step: 0.03
    stride: 2       # 50 a second is still twice the picture's rate
    width: 384
    depth: 2
    dropout: 0
    effort: 0.6
    strangest: 4    # a stranger is from about 5 up, and is left to the reader
  search:
    use: two-pass-decoder
    in: {audio: heard, anyone: read, phones: own, lips: seen, spectrum: spectrum}
    trust: {anyone: 0.35, phones: 0.35, lips: 0.8}
    beam: 120
    pause: 0.14
    sharpness: 0.2
  words:    {use: word-judge, in: search}
outputs: [words]
