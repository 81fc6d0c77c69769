"""The scikit-learn faces: validate, encode, call a learner, keep the result."""
