# Count only the new day's text, add it to the earlier days' counts, and retrain from the sum.
# To fill in a missed day:  corpusmill run examples/nightly.yaml --set day=2031-05-17
variables:
  day: ${yesterday}
  text: text
  output: nightly

steps:
  day:
    command: ngrams
    inputs: ${text}/${day}
    order: 3
    output: ${output}/days/${day}
  counts:
    command: merge
    inputs: ${output}/days/????-??-??
  model:
    command: lm train
    inputs: ${steps.counts}
    order: 3
