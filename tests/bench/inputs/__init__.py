"""The generators of the inputs, their variations, and the files that hold them."""
