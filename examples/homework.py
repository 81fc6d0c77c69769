"""The perceptron and pocket homework of Hsuan-Tien Lin's Machine Learning Foundations.

Usage: python homework.py FOLDER_WITH_THE_DAT_FILES FOLDER_FOR_PICTURES
"""

import sys
from pathlib import Path

from matplotlib import pyplot

from linsep import Perceptron, Pocket, plot, read, separability, trials

data, pictures = map(Path, sys.argv[1:])
X, y = read(data / "hw1_15_train.dat")
noisy, test = read(data / "hw1_18_train.dat"), read(data / "hw1_18_test.dat")

proof = separability(X, y)
print(f"Separable: {proof.separable}, so at most {proof.mistake_bound:.0f} updates")
model = Perceptron().fit(X, y)
print(f"In the order given: {model.n_updates_} updates")

ties = ["negative", "positive", "mistake"]
print(f"\n{'pick, tie':10}", *(f"{tie:>9}" for tie in ties))
for pick in ["next", "same", "first"]:
    counts = [Perceptron(pick=pick, tie=tie).fit(X, y).n_updates_ for tie in ties]
    print(f"{pick:10}", *(f"{count:9}" for count in counts))

print()
for rate in [1.0, 0.5]:
    shuffled = trials(Perceptron(shuffle="once", learning_rate=rate), X, y, random_state=0)
    print(f"Shuffled, learning rate {rate}: {shuffled.updates.mean():.2f} updates on average")

print(f"\nThe noisy file is separable: {separability(*noisy).separable}")
for updates in [50, 100]:
    runs = trials(Pocket(max_updates=updates), *noisy, test=test, random_state=0)
    pocket, last = runs.test_error.mean(), runs.last_test_error.mean()
    print(f"Test error after {updates} updates: pocket {pocket:.3f}, last weights {last:.3f}")

figure, (left, right) = pyplot.subplots(1, 2, figsize=(12, 4.5), layout="constrained")
plot.data(X, y, ax=left)
plot.boundary(model, X, y, ax=right)
figure.savefig(pictures / "views.png", dpi=80)

figure, (left, right) = pyplot.subplots(1, 2, figsize=(12, 4), layout="constrained")
plot.trials(shuffled, ax=left)
plot.history(Pocket(max_updates=100, record=True, random_state=0).fit(*noisy), ax=right)
figure.savefig(pictures / "trials.png", dpi=80)

plot.animate(model, X, y, pictures / "updates.gif", max_frames=16)
