# Every system of helsinki-sorbian.yaml, for two cores. The planner sizes each to its time.
extends: helsinki-sorbian.yaml
time: 12h

corpora:
  czech-part: {sample: czech-files, rows: 200000}
  czech: {clean: czech-part}
  mono-hsb-part: {sample: mono-hsb-files, rows: 200000}
  mono-hsb: {clean: mono-hsb-part}
  mono-de-part: {sample: mono-de-files, rows: 200000}
  mono-de: {clean: mono-de-part}
  mono-cs-part: {sample: mono-cs-files, rows: 200000}
  mono-cs: {clean: mono-cs-part}

vocabularies:
  unigram-parallel: {size: 6000}

models:
  letters: {steps: 3000}
  de-hsb-t4r1: {architecture: null, steps: null, training: null}
  de-hsb-t6r2: {architecture: null, training: null}
  de-hsb-relative: {architecture: {preset: null}}
