// On the sound's own thread: hands on int16 chunks, each with the time of its first sample.

const SECONDS = 0.03;

registerProcessor("chunks", class extends AudioWorkletProcessor {
  samples = [];

  process([[channel]]) {
    if (channel) this.samples.push(...channel);
    if (channel && this.samples.length >= SECONDS * sampleRate) {
      const chunk = Int16Array.from(this.samples, value => 32767 * Math.max(-1, Math.min(1, value)));
      this.port.postMessage({chunk, time: currentTime + (channel.length - chunk.length) / sampleRate});
      this.samples = [];
    }
    return true;
  }
});
