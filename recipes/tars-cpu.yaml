# The 418M systems of tars.yaml, for two cores. The planner chooses each one's method and rates.
# No model sees all of its data even once in this time.
extends: tars.yaml
time: 48h

corpora:
  et-vro.1: {model: small, beam: 1, time: 0.3%}
  et-vro.2: {model: small-bt1, beam: 1, time: 0.3%}
  en-liv.liv: {model: small-liv-bt1, beam: 1, time: 0.3%}

models:
  small: {adapt: null, steps: null, training: null}
  small-bt1: {steps: null}
  small-bt2: {steps: null}
  small-liv-bt1: {steps: null}
  small-liv-bt2: {steps: null}
  small-bt2-tune: {steps: null, training: null}
  large: null
  large-bt1: null
  large-bt2: null
  large-bt2-tune: null
  large-liv-bt1: null
  large-liv-bt2: null
  large-liv-bt2-tune: null

output: small-liv-bt2-tune
also_score: [small, small-bt1, small-liv-bt1]
