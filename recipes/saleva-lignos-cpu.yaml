# Every system of saleva-lignos.yaml, for two cores. The planner sizes each to its time.
extends: saleva-lignos.yaml
time: 12h

corpora:
  mono-fi-part: {sample: mono-fi-files, rows: 300000}
  mono-fi: {clean: mono-fi-part}

models:
  fi-sme-baseline: {architecture: null, time: null, training: null}
  fi-sme-rnn: {training: null}
  sami: {architecture: null, time: null}
