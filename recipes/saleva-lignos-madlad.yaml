# Sälevä and Lignos's MADLAD-400 systems: Table 1, and the quantised LoRA of their footnote 2.
format: 1

corpora:
  dev: {files: [dev.fi, dev.sme], languages: [fi, sme]}
  uit: {files: [uit.fi, uit.sme], languages: [fi, sme]}
  yle: {files: [yle.fi, yle.sme], languages: [fi, sme]}
  train-files: {files: [train.fi, train.sme], languages: [fi, sme]}
  train: {clean: train-files, preset: none}

models:
  untuned: [google/madlad400-3b-mt]
  lora:
    start_from: google/madlad400-3b-mt
    tuning: {method: qlora}
    time: 18h
    dev: dev
    tasks: {corpus: train, from: [fi, sme], to: [fi, sme]}

output: lora
test: [uit, yle]
