"""The perceptron: which row comes next, the update, the pocket and averaging."""
