# Every system of helsinki-inuktitut.yaml, for two cores. The planner sizes each to its time.
extends: helsinki-inuktitut.yaml
time: 12h

corpora:
  train-part: {sample: train-files, rows: 400000}
  raw: {clean: train-part}
  train: {clean: train-part}
  mono-iu-part: {sample: mono-iu-files, rows: 200000}
  mono-iu: {clean: mono-iu-part}
  mono-en-part: {sample: mono-en-files, rows: 200000}
  mono-en: {clean: mono-en-part}
  more-en-part: {sample: more-en-files, rows: 200000}
  more-en: {clean: more-en-part}

models:
  en-iu-t3r0: {architecture: null, steps: null, training: null}
  en-iu-t5r1: {architecture: null, training: null}
  en-iu-relative: {architecture: {preset: null}}
