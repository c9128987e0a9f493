uint8 TRACKING=0
# Re-detecting nearby. The box is a guess: do not act on it.
uint8 UNCERTAIN=1
# Searching everywhere. The box is the last one believed.
uint8 LOST=2

uint32 id
# The class of the detection that the track started from, if any.
string label
Box box
# From 0 to 1.
float32 confidence
uint8 state
