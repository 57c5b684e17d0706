"""The coding of one group. All that a decoder runs is integer arithmetic; floats serve only the encoder."""
