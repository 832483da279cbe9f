"""PocketSphinx with GRID's grammar. As a command, it prints the words in each file."""

import sys

import av
from pocketsphinx import Decoder

GRAMMAR = """#JSGF V1.0; grammar grid;
public <s> = (bin|lay|place|set) (blue|green|red|white) (at|by|in|with)
  (a|b|c|d|e|f|g|h|i|j|k|l|m|n|o|p|q|r|s|t|u|v|x|y|z|zed)
  (zero|one|two|three|four|five|six|seven|eight|nine) (again|now|please|soon);"""


def read_pcm(path):
    resampler = av.AudioResampler("s16", "mono", 16000)
    with av.open(str(path)) as file:
        frames = [made for frame in file.decode(audio=0) for made in resampler.resample(frame)]
    return b"".join(frame.to_ndarray().tobytes() for frame in frames)


def transcribe(sounds):
    """Each sound is the bytes of 16-bit samples at 16 kHz."""
    decoder = Decoder(lm=None, loglevel="FATAL")
    decoder.add_jsgf_string("grid", GRAMMAR)
    decoder.activate_search("grid")
    for sound in sounds:
        decoder.start_utt()
        decoder.process_raw(sound, full_utt=True)
        decoder.end_utt()
        yield (decoder.hyp().hypstr if decoder.hyp() else "").replace("zed", "z")


if __name__ == "__main__":
    print(*transcribe(map(read_pcm, sys.argv[1:])), sep="\n")
