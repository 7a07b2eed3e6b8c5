# The systems of Tars's thesis, Tables 4 to 7, at its size. docs/papers.md says which is which.
format: 1

groups:
  all: [en, et, fi, lv, no, liv, vro, sma, sme, smj, smn, sms]

corpora:
  et-vro-files: {files: train/et-vro, languages: [et, vro]}
  et-vro: {clean: et-vro-files, preset: thesis}
  dev.et-vro: {files: dev/et-vro, languages: [et, vro]}
  test.et-vro: {files: test/et-vro, languages: [et, vro]}
  fi-sme-files: {files: train/fi-sme, languages: [fi, sme]}
  fi-sme: {clean: fi-sme-files, preset: thesis}
  dev.fi-sme: {files: dev/fi-sme, languages: [fi, sme]}
  test.fi-sme: {files: test/fi-sme, languages: [fi, sme]}
  fi-sma-files: {files: train/fi-sma, languages: [fi, sma]}
  fi-sma: {clean: fi-sma-files, preset: thesis}
  dev.fi-sma: {files: dev/fi-sma, languages: [fi, sma]}
  test.fi-sma: {files: test/fi-sma, languages: [fi, sma]}
  fi-smn-files: {files: train/fi-smn, languages: [fi, smn]}
  fi-smn: {clean: fi-smn-files, preset: thesis}
  dev.fi-smn: {files: dev/fi-smn, languages: [fi, smn]}
  test.fi-smn: {files: test/fi-smn, languages: [fi, smn]}
  fi-sms-files: {files: train/fi-sms, languages: [fi, sms]}
  fi-sms: {clean: fi-sms-files, preset: thesis}
  dev.fi-sms: {files: dev/fi-sms, languages: [fi, sms]}
  test.fi-sms: {files: test/fi-sms, languages: [fi, sms]}
  no-sma-files: {files: train/no-sma, languages: [no, sma]}
  no-sma: {clean: no-sma-files, preset: thesis}
  dev.no-sma: {files: dev/no-sma, languages: [no, sma]}
  test.no-sma: {files: test/no-sma, languages: [no, sma]}
  no-sme-files: {files: train/no-sme, languages: [no, sme]}
  no-sme: {clean: no-sme-files, preset: thesis}
  dev.no-sme: {files: dev/no-sme, languages: [no, sme]}
  test.no-sme: {files: test/no-sme, languages: [no, sme]}
  no-smj-files: {files: train/no-smj, languages: [no, smj]}
  no-smj: {clean: no-smj-files, preset: thesis}
  dev.no-smj: {files: dev/no-smj, languages: [no, smj]}
  test.no-smj: {files: test/no-smj, languages: [no, smj]}
  sme-sma-files: {files: train/sme-sma, languages: [sme, sma]}
  sme-sma: {clean: sme-sma-files, preset: thesis}
  dev.sme-sma: {files: dev/sme-sma, languages: [sme, sma]}
  test.sme-sma: {files: test/sme-sma, languages: [sme, sma]}
  sme-smj-files: {files: train/sme-smj, languages: [sme, smj]}
  sme-smj: {clean: sme-smj-files, preset: thesis}
  dev.sme-smj: {files: dev/sme-smj, languages: [sme, smj]}
  test.sme-smj: {files: test/sme-smj, languages: [sme, smj]}
  sme-smn-files: {files: train/sme-smn, languages: [sme, smn]}
  sme-smn: {clean: sme-smn-files, preset: thesis}
  dev.sme-smn: {files: dev/sme-smn, languages: [sme, smn]}
  test.sme-smn: {files: test/sme-smn, languages: [sme, smn]}
  en-liv-files: {files: train/en-liv, languages: [en, liv]}
  en-liv: {clean: en-liv-files, preset: thesis}
  dev.en-liv: {files: dev/en-liv, languages: [en, liv]}
  test.en-liv: {files: test/en-liv, languages: [en, liv]}
  et-liv-files: {files: train/et-liv, languages: [et, liv]}
  et-liv: {clean: et-liv-files, preset: thesis}
  dev.et-liv: {files: dev/et-liv, languages: [et, liv]}
  test.et-liv: {files: test/et-liv, languages: [et, liv]}
  lv-liv-files: {files: train/lv-liv, languages: [lv, liv]}
  lv-liv: {clean: lv-liv-files, preset: thesis}
  dev.lv-liv: {files: dev/lv-liv, languages: [lv, liv]}
  test.lv-liv: {files: test/lv-liv, languages: [lv, liv]}

  # Against forgetting: 20,000 pairs of each, sampled from OPUS.
  en-et: {files: train/en-et, languages: [en, et]}
  en-fi: {files: train/en-fi, languages: [en, fi]}
  en-lv: {files: train/en-lv, languages: [en, lv]}
  en-no: {files: train/en-no, languages: [en, no]}
  et-fi: {files: train/et-fi, languages: [et, fi]}
  et-lv: {files: train/et-lv, languages: [et, lv]}
  et-no: {files: train/et-no, languages: [et, no]}
  fi-lv: {files: train/fi-lv, languages: [fi, lv]}
  fi-no: {files: train/fi-no, languages: [fi, no]}
  lv-no: {files: train/lv-no, languages: [lv, no]}

  # The five large languages have 500,000 sentences each, sampled from News Crawl.
  mono-en: {files: mono/en, languages: en}
  mono-et: {files: mono/et, languages: et}
  mono-fi: {files: mono/fi, languages: fi}
  mono-lv: {files: mono/lv, languages: lv}
  mono-no: {files: mono/no, languages: no}
  mono-liv: {files: mono/liv, languages: liv}
  mono-vro: {files: mono/vro, languages: vro}
  mono-sma: {files: mono/sma, languages: sma}
  mono-sme: {files: mono/sme, languages: sme}
  mono-smj: {files: mono/smj, languages: smj}
  mono-smn: {files: mono/smn, languages: smn}
  mono-sms: {files: mono/sms, languages: sms}

  # Back-translations, each named for the direction that it trains. The first round.
  et-vro.1: &round-1 {translate: mono-vro, to: et, model: large, beam: 4}
  vro-et.1: {<<: *round-1, translate: mono-et, to: vro}
  fi-sme.1: {<<: *round-1, translate: mono-sme, to: fi}
  sme-fi.1: {<<: *round-1, translate: mono-fi, to: sme}
  fi-sma.1: {<<: *round-1, translate: mono-sma, to: fi}
  sma-fi.1: {<<: *round-1, translate: mono-fi, to: sma}
  fi-smn.1: {<<: *round-1, translate: mono-smn, to: fi}
  smn-fi.1: {<<: *round-1, translate: mono-fi, to: smn}
  fi-sms.1: {<<: *round-1, translate: mono-sms, to: fi}
  sms-fi.1: {<<: *round-1, translate: mono-fi, to: sms}
  no-sma.1: {<<: *round-1, translate: mono-sma, to: no}
  sma-no.1: {<<: *round-1, translate: mono-no, to: sma}
  no-sme.1: {<<: *round-1, translate: mono-sme, to: no}
  sme-no.1: {<<: *round-1, translate: mono-no, to: sme}
  no-smj.1: {<<: *round-1, translate: mono-smj, to: no}
  smj-no.1: {<<: *round-1, translate: mono-no, to: smj}
  sme-sma.1: {<<: *round-1, translate: mono-sma, to: sme}
  sma-sme.1: {<<: *round-1, translate: mono-sme, to: sma}
  sme-smj.1: {<<: *round-1, translate: mono-smj, to: sme}
  smj-sme.1: {<<: *round-1, translate: mono-sme, to: smj}
  sme-smn.1: {<<: *round-1, translate: mono-smn, to: sme}
  smn-sme.1: {<<: *round-1, translate: mono-sme, to: smn}
  en-liv.1: {<<: *round-1, translate: mono-liv, to: en}
  liv-en.1: {<<: *round-1, translate: mono-en, to: liv}
  et-liv.1: {<<: *round-1, translate: mono-liv, to: et}
  liv-et.1: {<<: *round-1, translate: mono-et, to: liv}
  lv-liv.1: {<<: *round-1, translate: mono-liv, to: lv}
  liv-lv.1: {<<: *round-1, translate: mono-lv, to: liv}

  # The second round.
  et-vro.2: &round-2 {translate: mono-vro, to: et, model: large-bt1, beam: 4}
  vro-et.2: {<<: *round-2, translate: mono-et, to: vro}
  fi-sme.2: {<<: *round-2, translate: mono-sme, to: fi}
  sme-fi.2: {<<: *round-2, translate: mono-fi, to: sme}
  fi-sma.2: {<<: *round-2, translate: mono-sma, to: fi}
  sma-fi.2: {<<: *round-2, translate: mono-fi, to: sma}
  fi-smn.2: {<<: *round-2, translate: mono-smn, to: fi}
  smn-fi.2: {<<: *round-2, translate: mono-fi, to: smn}
  fi-sms.2: {<<: *round-2, translate: mono-sms, to: fi}
  sms-fi.2: {<<: *round-2, translate: mono-fi, to: sms}
  no-sma.2: {<<: *round-2, translate: mono-sma, to: no}
  sma-no.2: {<<: *round-2, translate: mono-no, to: sma}
  no-sme.2: {<<: *round-2, translate: mono-sme, to: no}
  sme-no.2: {<<: *round-2, translate: mono-no, to: sme}
  no-smj.2: {<<: *round-2, translate: mono-smj, to: no}
  smj-no.2: {<<: *round-2, translate: mono-no, to: smj}
  sme-sma.2: {<<: *round-2, translate: mono-sma, to: sme}
  sma-sme.2: {<<: *round-2, translate: mono-sme, to: sma}
  sme-smj.2: {<<: *round-2, translate: mono-smj, to: sme}
  smj-sme.2: {<<: *round-2, translate: mono-sme, to: smj}
  sme-smn.2: {<<: *round-2, translate: mono-smn, to: sme}
  smn-sme.2: {<<: *round-2, translate: mono-sme, to: smn}
  en-liv.2: {<<: *round-2, translate: mono-liv, to: en}
  liv-en.2: {<<: *round-2, translate: mono-en, to: liv}
  et-liv.2: {<<: *round-2, translate: mono-liv, to: et}
  liv-et.2: {<<: *round-2, translate: mono-et, to: liv}
  lv-liv.2: {<<: *round-2, translate: mono-liv, to: lv}
  liv-lv.2: {<<: *round-2, translate: mono-lv, to: liv}

  # The second round, by a model that had only the Livonian part of the first.
  en-liv.liv: &round-liv {translate: mono-liv, to: en, model: large-liv-bt1, beam: 4}
  liv-en.liv: {<<: *round-liv, translate: mono-en, to: liv}
  et-liv.liv: {<<: *round-liv, translate: mono-liv, to: et}
  liv-et.liv: {<<: *round-liv, translate: mono-et, to: liv}
  lv-liv.liv: {<<: *round-liv, translate: mono-liv, to: lv}
  liv-lv.liv: {<<: *round-liv, translate: mono-lv, to: liv}

models:
  # Table 4. The steps are 25 passes at 96 sentences, which this many tokens stand for.
  small: &small
    start_from: facebook/m2m100_418M
    adapt: {trim: none, new_rows: random}
    steps: 300000
    training: &training
      batch_tokens: 3072
      learning_rate: 0.00005
      warmup_steps: 0
      cooldown: 1
      label_smoothing: 0
      copying: 0
      dropout: 0.1
      validations: 25
    dev: [dev.et-vro, dev.fi-sme, dev.fi-sma, dev.fi-smn, dev.fi-sms, dev.no-sma, dev.no-sme,
        dev.no-smj, dev.sme-sma, dev.sme-smj, dev.sme-smn, dev.en-liv, dev.et-liv, dev.lv-liv]
    tasks:
      - &real
        from: all
        to: all
        corpus: [et-vro, fi-sme, fi-sma, fi-smn, fi-sms, no-sma, no-sme, no-smj, sme-sma, sme-smj,
            sme-smn, en-liv, et-liv, lv-liv]
      - &known
        <<: *real
        auxiliary: true
        corpus: [en-et, en-fi, en-lv, en-no, et-fi, et-lv, et-no, fi-lv, fi-no, lv-no]
  large: &large {<<: *small, start_from: facebook/m2m100_1.2B}
  not-en:
    <<: *small
    dev: [dev.et-vro, dev.fi-sme, dev.fi-sma, dev.fi-smn, dev.fi-sms, dev.no-sma, dev.no-sme,
        dev.no-smj, dev.sme-sma, dev.sme-smj, dev.sme-smn, dev.et-liv, dev.lv-liv]
    tasks:
      - <<: *real
        corpus: [et-vro, fi-sme, fi-sma, fi-smn, fi-sms, no-sma, no-sme, no-smj, sme-sma, sme-smj,
            sme-smn, et-liv, lv-liv]
      - <<: *known
        corpus: [et-fi, et-lv, et-no, fi-lv, fi-no, lv-no]
  only-vro: {<<: *small, dev: dev.et-vro, tasks: {<<: *real, corpus: et-vro}}
  only-liv:
    <<: *small
    dev: &livonian-dev [dev.en-liv, dev.et-liv, dev.lv-liv]
    tasks: &livonian {<<: *real, corpus: [en-liv, et-liv, lv-liv]}
  only-sami:
    <<: *small
    dev: [dev.fi-sme, dev.fi-sma, dev.fi-smn, dev.fi-sms, dev.no-sma, dev.no-sme, dev.no-smj,
        dev.sme-sma, dev.sme-smj, dev.sme-smn]
    tasks:
      <<: *real
      corpus: [fi-sme, fi-sma, fi-smn, fi-sms, no-sma, no-sme, no-smj, sme-sma, sme-smj, sme-smn]

  # Tables 5 and 6. Each round is tuned afresh from the pretrained model, for 12 passes.
  small-bt1:
    <<: *small
    steps: 1000000
    tasks: &bt1
      - *real
      - *known
      - {corpus: liv-en.1, from: all, to: en}
      - {corpus: [vro-et.1, liv-et.1], from: all, to: et}
      - {corpus: [sme-fi.1, sma-fi.1, smn-fi.1, sms-fi.1], from: all, to: fi}
      - {corpus: liv-lv.1, from: all, to: lv}
      - {corpus: [sma-no.1, sme-no.1, smj-no.1], from: all, to: no}
      - {corpus: [en-liv.1, et-liv.1, lv-liv.1], from: all, to: liv}
      - {corpus: et-vro.1, from: all, to: vro}
      - {corpus: [fi-sma.1, no-sma.1, sme-sma.1], from: all, to: sma}
      - {corpus: [fi-sme.1, no-sme.1, sma-sme.1, smj-sme.1, smn-sme.1], from: all, to: sme}
      - {corpus: [no-smj.1, sme-smj.1], from: all, to: smj}
      - {corpus: [fi-smn.1, sme-smn.1], from: all, to: smn}
      - {corpus: fi-sms.1, from: all, to: sms}
  large-bt1: {<<: *large, steps: 1000000, tasks: *bt1}
  small-bt2:
    <<: *small
    steps: 1000000
    tasks: &bt2
      - *real
      - *known
      - {corpus: liv-en.2, from: all, to: en}
      - {corpus: [vro-et.2, liv-et.2], from: all, to: et}
      - {corpus: [sme-fi.2, sma-fi.2, smn-fi.2, sms-fi.2], from: all, to: fi}
      - {corpus: liv-lv.2, from: all, to: lv}
      - {corpus: [sma-no.2, sme-no.2, smj-no.2], from: all, to: no}
      - {corpus: [en-liv.2, et-liv.2, lv-liv.2], from: all, to: liv}
      - {corpus: et-vro.2, from: all, to: vro}
      - {corpus: [fi-sma.2, no-sma.2, sme-sma.2], from: all, to: sma}
      - {corpus: [fi-sme.2, no-sme.2, sma-sme.2, smj-sme.2, smn-sme.2], from: all, to: sme}
      - {corpus: [no-smj.2, sme-smj.2], from: all, to: smj}
      - {corpus: [fi-smn.2, sme-smn.2], from: all, to: smn}
      - {corpus: fi-sms.2, from: all, to: sms}
  large-bt2: {<<: *large, steps: 1000000, tasks: *bt2}
  small-bt2-tune: &tune
    start_from: small-bt2
    steps: 6000
    training: *training
    dev: *livonian-dev
    tasks: *livonian
  large-bt2-tune: {<<: *tune, start_from: large-bt2}

  # Table 7: only the Livonian back-translations.
  small-liv-bt1:
    <<: *small
    steps: 350000
    tasks: &liv-bt1
      - *real
      - *known
      - {corpus: liv-en.1, from: all, to: en}
      - {corpus: liv-et.1, from: all, to: et}
      - {corpus: liv-lv.1, from: all, to: lv}
      - {corpus: [en-liv.1, et-liv.1, lv-liv.1], from: all, to: liv}
  large-liv-bt1: {<<: *large, steps: 350000, tasks: *liv-bt1}
  small-liv-bt2:
    <<: *small
    steps: 350000
    tasks: &liv-bt2
      - *real
      - *known
      - {corpus: liv-en.liv, from: all, to: en}
      - {corpus: liv-et.liv, from: all, to: et}
      - {corpus: liv-lv.liv, from: all, to: lv}
      - {corpus: [en-liv.liv, et-liv.liv, lv-liv.liv], from: all, to: liv}
  large-liv-bt2: {<<: *large, steps: 350000, tasks: *liv-bt2}
  small-liv-bt2-tune: {<<: *tune, start_from: small-liv-bt2}
  large-liv-bt2-tune: {<<: *tune, start_from: large-liv-bt2}

output: large-liv-bt2-tune
also_score: [large, large-bt1, large-liv-bt1, small-bt2, large-bt2, small-liv-bt2, large-liv-bt2]
test: [test.et-vro, test.fi-sme, test.fi-sma, test.fi-smn, test.fi-sms, test.no-sma, test.no-sme,
    test.no-smj, test.sme-sma, test.sme-smj, test.sme-smn, test.en-liv, test.et-liv, test.lv-liv]
