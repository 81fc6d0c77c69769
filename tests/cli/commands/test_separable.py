from pathlib import Path

XOR = "0 0 0\n0 1 1\n1 0 1\n1 1 0\n"


def test_a_capped_perceptron_gets_the_verdict(linsep):
    Path("xor").write_text(XOR)
    Path("close").write_text("10 0\n11 1\n")
    assert "are not separable" in linsep.run("train xor --model perceptron").stderr
    assert "are separable" in linsep.run("train close --model perceptron --max-updates 9").stderr


def test_separable(linsep):
    Path("xor").write_text(XOR)
    assert linsep("separable xor").count("0.5000000000") == 4
    assert linsep.json("separable xor")["separable"] is False
    assert linsep.json("separable sample:iris --positive setosa")["separable"] is True
    assert "3 pairs: 2 separable, 1 not separable" in linsep("separable sample:iris")
