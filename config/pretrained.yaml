# A pretrained translator on the demo's held-out text. Nothing is trained.
extends: demo
name: pretrained
directions: [en-de]

systems:
  lstm: null
  transformer: null
  convs2s: null
  t5-small:
    directions: null                    # those of the experiment
    layers: [top]                       # or [0, 3, top], or all

translation:
  beam: 1
