# The default graph without the shipped lip reader, for honest figures on talkers that it has met.
extends: avsr
nodes:
  read: null
  search:
    in: {audio: heard, phones: own, lips: seen, spectrum: spectrum}
    trust: {phones: 0.35, lips: 0.45}
