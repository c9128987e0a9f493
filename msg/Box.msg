# A rectangle in image pixels, counted from 0 at the top left corner.
float32 x
float32 y
float32 width
float32 height
