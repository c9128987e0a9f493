# The header of the image that the tracks are in.
std_msgs/Header header
uint32 image_width
uint32 image_height
Track[] tracks
