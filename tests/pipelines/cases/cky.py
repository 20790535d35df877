from corpusmill.pipelines import CkyEval, CkyParse, CkyProjectivity, CkyTrain


def jobs(examples, out):
    yield CkyTrain(inputs=examples / "cky-train.ptb", output=out / "pcfg")
    yield CkyParse(inputs=examples / "corpus.txt", model=out / "pcfg", output=out / "parsed")
    yield CkyEval(inputs=examples / "cky-test.ptb", model=out / "pcfg", output=out / "scored")
    yield CkyTrain(grammar=examples / "cky-grammar.pcfg", output=out / "written")
    yield CkyProjectivity(inputs=examples / "cky-dependencies.conllu", output=out / "projective")
