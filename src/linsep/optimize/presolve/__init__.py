"""What is learnt of the columns before any step, whatever the penalty."""
