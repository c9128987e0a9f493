# An example for `params_file:=`, for a robot whose camera is across a network.
# docs/settings.md lists every parameter.
/**/tracker_node:
  ros__parameters:
    image_transport: compressed
    device: cpu
/**/overlay_node:
  ros__parameters:
    image_transport: compressed
