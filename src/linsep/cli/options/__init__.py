"""The groups of options that several commands share. One that is not given is None."""
