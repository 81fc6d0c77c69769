"""Newton's method, and the linear systems that it and the certificate solve."""
