"""What `fit` is given, checked and made ready for a learner."""
