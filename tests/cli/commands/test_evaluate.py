from pathlib import Path


def test_evaluate(linsep, trained):
    Path("new.csv").write_text("size,zip,kind\n1.010,01234,[RED]\n2,02234,other\n")
    result = linsep.json("evaluate model new.csv --train data.csv")
    assert [result[key] for key in ("rows", "test_errors", "unknown_labels", "duplicates")] == [
        2,
        1,
        1,
        1,
    ]
    assert "1 row wrong, as training lacks the label" in linsep("evaluate model new.csv")


def test_thresholds(linsep):
    linsep("train sample:cancer --threshold 0.99 -o model")
    saved, plain = (
        linsep.json("evaluate model sample:cancer", extra) for extra in ("", "--threshold 0.5")
    )
    assert saved["test_errors"] > 3 * plain["test_errors"]
    assert "ROC AUC" in linsep("evaluate model sample:cancer")
    linsep("export model -o model.onnx")
    linsep("plot sample:cancer model -o both.png")
    assert Path("model.onnx").exists()
    assert Path("both.png").exists()
