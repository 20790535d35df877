# Every pipeline, on small examples:  corpusmill run examples/demo.yaml --set corpus=YOUR.txt --set output=FOLDER
variables:
  corpus: ${here}/corpus.txt
  output: demo-output

steps:
  tokens:
    command: tokenize
    inputs: ${corpus}
  ngrams:
    command: ngrams
    inputs: ${corpus}
    order: 3
  more-ngrams:
    command: ngrams
    inputs: ${here}/metrics-ref-b.txt
    order: 3
  merged:
    command: merge
    inputs:
      - ${steps.ngrams}
      - ${steps.more-ngrams}

  lm:
    command: lm train
    inputs: ${steps.merged}
    order: 3
  arpa:
    command: export
    artifact: ${steps.lm}
    file: ${output}/lm.arpa
    to: arpa
  imported-lm:
    command: lm import
    arpa: ${steps.arpa}
  perplexity:
    command: lm perplexity
    inputs: ${here}/metrics-ref-a.txt
    model: ${steps.lm}

  bpe:
    command: bpe train
    inputs: ${corpus}
    vocab_size: 600
  pieces:
    command: bpe encode
    inputs: ${corpus}
    model: ${steps.bpe}
  decoded:
    command: bpe decode
    encoded: ${steps.pieces}
    model: ${steps.bpe}

  tagger:
    command: hmm train
    inputs: ${here}/hmm-train.txt
  tagged:
    command: hmm tag
    inputs: ${corpus}
    model: ${steps.tagger}
  tagger-scores:
    command: hmm eval
    inputs: ${here}/hmm-test.txt
    model: ${steps.tagger}

  grammar:
    command: cky train
    inputs: ${here}/cky-train.ptb
  parsed:
    command: cky parse
    inputs: ${here}/cky-sentences.txt
    model: ${steps.grammar}
  parser-scores:
    command: cky eval
    inputs: ${here}/cky-test.ptb
    model: ${steps.grammar}
  projectivity:
    command: cky projectivity
    inputs: ${here}/cky-dependencies.conllu

  tfidf:
    command: tfidf
    inputs: ${corpus}
  pmi:
    command: pmi
    inputs: ${corpus}
    min_count: 2
  vectors:
    command: embed
    matrix: ${steps.pmi}
    dimensions: 16
  collocations:
    command: collocations
    inputs: ${corpus}
    min_count: 2

  bleu: &translations
    command: bleu
    hyp: ${here}/metrics-hyp.txt
    ref: ${here}/metrics-ref-a.txt
  chrf:
    <<: *translations
    command: chrf
  rouge:
    <<: *translations
    command: rouge
  wer:
    <<: *translations
    command: wer
  f1:
    command: f1
    hyp: ${here}/metrics-entities.conll
    hyp_field: 3
    ref_field: 2
    spans: true

  report:
    command: report
    inputs: ${output}
    output: ${output}/report.html
