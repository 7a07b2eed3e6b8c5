# saleva-lignos-madlad.yaml without a GPU, and so without quantisation. It needs about 32 GB.
extends: saleva-lignos-madlad.yaml
time: 48h

models:
  lora: {tuning: {method: lora}, time: null}
