# The image codecs.
