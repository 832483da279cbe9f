# From any number of feature streams to words, by a multi-stream GMM-HMM. Used as a node.
inputs: ["*"]
nodes:
  scores: {use: multistream-hmm, in: "*"}
  search: {use: viterbi-decoder, in: scores}
outputs: {words: search}
