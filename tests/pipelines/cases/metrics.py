from corpusmill.pipelines import F1, Bleu, Rouge


def jobs(examples, out):
    yield Bleu(
        hyp=examples / "metrics-hyp.txt",
        ref=[examples / "metrics-ref-a.txt", examples / "metrics-ref-b.txt"],
        baseline=examples / "metrics-baseline.txt",
        output=out / "bleu",
    )
    tables = {"hyp": examples / "metrics-outputs.jsonl", "ref": examples / "metrics-gold.csv", "id_field": "id"}
    yield Rouge(**tables, hyp_field="summary", ref_field="abstract", output=out / "rouge")
    yield F1(hyp=examples / "metrics-entities.conll", hyp_field="3", ref_field="2", spans=True, output=out / "f1")
