# A camera and a microphone, with the ports of media-file. Used as a node, or on its own.
nodes:
  camera:     {use: camera, device: 0, optional: true}
  microphone: {use: microphone, device: default, optional: true}
outputs: [camera.video, camera.colour, microphone.audio]
