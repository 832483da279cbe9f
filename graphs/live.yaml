# The default graph on a camera and a microphone: `lipflow run live --model MODEL`.
extends: avsr
nodes:
  clip: {use: devices}
