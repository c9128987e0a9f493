# ADNet as published (Yun et al., CVPR 2017). docs/settings.md gives the sample counts.
network: patch
weights: paper.safetensors
max_steps: 20
keep_score: 0.8
follow_score: 0
return_score: 0.8
elsewhere_score: 0.8
redetect_after: 0
follow_redetection: true
adapt_every: 10
coast_frames: 0
