"""A fitted model as plain data, which scores and explains rows without scikit-learn."""
