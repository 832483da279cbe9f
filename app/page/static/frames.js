// A worker that codes frames as JPEG. It also keeps time, as a hidden tab's own timers slow down.

const canvas = new OffscreenCanvas(1, 1), pen = canvas.getContext("2d", {willReadFrequently: true});

onmessage = async ({data: {bitmap, time}}) => {
  if (canvas.width !== bitmap.width || canvas.height !== bitmap.height)
    [canvas.width, canvas.height] = [bitmap.width, bitmap.height];
  pen.drawImage(bitmap, 0, 0);
  bitmap.close();
  const jpeg = await canvas.convertToBlob({type: "image/jpeg", quality: 0.85});
  postMessage({jpeg: await jpeg.arrayBuffer(), time});
};

setInterval(() => postMessage({}), 40);
